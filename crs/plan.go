// The Set methods store a result in their receiver. Each has a symbolic half, which finds the result's pattern and a
// plan, and a numeric half, which follows the plan. The receiver keeps its last plan, so a loop runs the first half once.

package crs

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

type operation int

const (
	summing operation = iota
	multiplying
	transposing
	selecting
	joining
)

type plan[T Scalar] struct {
	// What it was made for.
	operation  operation
	operands   []*Pattern
	rows, cols []int

	sides  []side       // of a sum
	source []int        // of a transpose or a submatrix: the operand's entry for each of the result
	sums   rowSums[T]   // of a product
	work   int          // the multiplications of a product
	blocks []*Matrix[T] // of a block matrix, during a call
}

func (p *plan[T]) serves(o operation, operands ...*Pattern) bool {
	return p != nil && p.operation == o && slices.EqualFunc(p.operands, operands, (*Pattern).Equal)
}

// adopt gives an empty receiver the pattern p, with values that the caller must set. Any other must have it already.
func (a *Matrix[T]) adopt(p *Pattern) error {
	switch {
	case a == nil:
		return shapeErrorf("the destination is nil")
	case a.pattern == nil:
		if err := fits("the result", float64(p.NNZ()), scalar.Size[T]()); err != nil {
			return err
		}
		a.pattern, a.values = p, memory.Raw[T](p.NNZ())
	case !a.pattern.Equal(p):
		return shapeErrorf("the destination (%d x %d, %d entries) does not have the pattern of the result (%d x %d, %d entries)",
			a.pattern.rows, a.pattern.cols, a.NNZ(), p.rows, p.cols, p.NNZ())
	}
	return nil
}

// follow is adopt, and keeps the plan that fills p.
func (a *Matrix[T]) follow(p *Pattern, how *plan[T]) error {
	err := a.adopt(p)
	if err == nil {
		a.plan = how
	}
	return err
}

// present refuses a nil receiver, and an operand that is nil or empty.
func present[T Scalar](dst *Matrix[T], operands ...*Matrix[T]) error {
	if dst == nil {
		return shapeErrorf("the destination is nil")
	}
	for _, a := range operands {
		if a.Pattern() == nil {
			return shapeErrorf("an operand is nil or has not been set")
		}
	}
	return nil
}

func fits(what string, count float64, size int) error {
	if needed, available, ok := memory.Fits(count * float64(size)); !ok {
		return &LimitError{What: what, Needed: needed, Available: available}
	}
	return nil
}

// patternOfLengths takes the length of row i in rowStart[i+1], and returns a pattern whose columns the caller must set.
func patternOfLengths(cols int, rowStart []int) (*Pattern, error) {
	rows := len(rowStart) - 1
	for i := range rows {
		rowStart[i+1] += rowStart[i]
	}
	if err := fits("the result", float64(rowStart[rows]), 8); err != nil {
		return nil, err
	}
	return &Pattern{rows, cols, rowStart, memory.Raw[int](rowStart[rows])}, nil
}

// apart returns x, or a copy if writing dst would change it.
func apart[T Scalar](dst, x []T) []T {
	if overlap(dst, x) {
		return slices.Clone(x)
	}
	return x
}

// apartOrSame is [apart] for a loop that reads x[k] only to write dst[k].
func apartOrSame[T Scalar](dst, x []T) []T {
	if len(x) == len(dst) && len(x) > 0 && &x[0] == &dst[0] {
		return x
	}
	return apart(dst, x)
}

func checkIndices(what string, indices []int, n int) error {
	for k, i := range indices {
		if i < 0 || i >= n {
			return shapeErrorf("entry %d of the %s is %d, outside 1 to %d", k+1, what, i+1, n)
		}
	}
	return nil
}
