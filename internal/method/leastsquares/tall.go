package leastsquares

import (
	"fmt"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A tall is B: the weighted A or, if that is wide, its adjoint, with its columns scaled by D to a length of about 1.
type tall[T crs.Scalar] struct {
	b       *crs.Matrix[T]
	wide    bool
	roots   []float64 // of the weights, or nil
	damping float64
	scale   []float64 // D
	// diagonal is added to B'B: the squares of the damping times D, and any springs.
	diagonal []float64
	// drift bounds the roundoffs in an entry of B'B. Those of a long column of equal entries do not cancel.
	drift float64
}

func newTall[T crs.Scalar](p *crs.Pattern) *tall[T] {
	rows, cols := p.Dims()
	if rows < cols {
		p = p.Transpose()
	}
	b, _ := crs.FromPattern(p, memory.Raw[T](p.NNZ())) // the lengths agree
	_, columns := p.Arrays()
	lengths, longest := make([]uint32, min(rows, cols)), uint32(0)
	for _, j := range columns {
		lengths[j]++
		longest = max(longest, lengths[j])
	}
	const termsPerRoundoff = 64
	return &tall[T]{b: b, drift: max(1, float64(longest)/termsPerRoundoff), wide: rows < cols, scale: make([]float64, min(rows, cols)), diagonal: make([]float64, min(rows, cols))}
}

// A Fit returns the caller's weights and damping, which each factorization asks for.
type Fit func() (weights []float64, damping float64)

func (t *tall[T]) setFit(fit Fit, rows int) error {
	if fit == nil {
		return nil
	}
	weights, damping := fit()
	refuse := func(format string, args ...any) error { return &crs.ShapeError{Reason: fmt.Sprintf(format, args...)} }
	if t.roots, t.damping = t.roots[:0], damping; !(damping >= 0 && damping <= math.MaxFloat64) {
		return refuse("the damping is %g; expected a finite number, 0 or more", damping)
	}
	if weights == nil {
		t.roots = nil
		return nil
	}
	if len(weights) != rows {
		return refuse("there are %d weights, and the matrix has %d rows", len(weights), rows)
	}
	for i, w := range weights {
		if t.roots = append(t.roots, math.Sqrt(w)); !(w >= 0 && w <= math.MaxFloat64) {
			return refuse("the weight of row %d is %g; expected a finite number, 0 or more", i+1, w)
		}
	}
	return nil
}

// load sets B and the diagonal, and reports whether they are finite.
func (t *tall[T]) load(a *crs.Matrix[T]) (finite bool) {
	start, columns := t.b.Pattern().Arrays()
	values, isComplex := t.b.Values(), scalar.IsComplex[T]()
	if t.wide {
		a = a.ConjTranspose()
	}
	copy(values, a.Values())
	for i := 0; i < len(start)-1 && t.roots != nil; i++ {
		for p := start[i]; p < start[i+1]; p++ {
			row := i
			if t.wide {
				row = columns[p]
			}
			values[p] *= scalar.FromReal[T](t.roots[row])
		}
	}
	// The largest entries come first, so that no square overflows.
	squares := t.diagonal
	for j := range t.scale {
		t.scale[j] = t.damping
	}
	for p, j := range columns {
		t.scale[j] = max(t.scale[j], scalar.Taxicab(values[p], isComplex))
	}
	for j, largest := range t.scale {
		if !(largest <= math.MaxFloat64) {
			return false
		}
		t.scale[j] = reciprocalPower[T](largest)
		squares[j] = t.damping * t.scale[j] * t.damping * t.scale[j]
	}
	for p, j := range columns {
		size := scalar.Taxicab(values[p], isComplex) * t.scale[j]
		squares[j] += size * size
	}
	factors := make([]T, len(t.scale))
	for j, sum := range squares {
		t.scale[j] = reciprocalPower[T](math.Sqrt(sum) / t.scale[j])
		t.diagonal[j], factors[j] = t.damping*t.scale[j]*t.damping*t.scale[j], scalar.FromReal[T](t.scale[j])
	}
	for p, j := range columns {
		values[p] *= factors[j]
	}
	return true
}

// reciprocalPower returns the power of two that brings a size to between 1 and 2, as far as T holds it, or 1 for zero.
func reciprocalPower[T crs.Scalar](size float64) float64 {
	reach := 1022
	if scalar.IsSingle[T]() {
		reach = 126
	}
	if size == 0 {
		return 1
	}
	exponent := 1023 - int(math.Float64bits(size)>>52)
	return math.Float64frombits(uint64(min(max(exponent, -reach), reach)+1023) << 52)
}

// hasDenseRows reports whether a few rows would put many times the entries of B into B'B.
func (t *tall[T]) hasDenseRows() bool {
	const perRoot, perMean, growth = 2, 10, 10
	start, _ := t.b.Pattern().Arrays()
	entries, squares := float64(t.b.NNZ()), 0.0
	long := max(perRoot*math.Sqrt(float64(len(t.scale))), perMean*entries/float64(len(start)))
	for i, end := range start[1:] {
		if length := float64(end - start[i]); length > long {
			squares += length * length
		}
	}
	return squares > growth*entries
}

// components returns those of B'B.
func (t *tall[T]) components() graph.Sets {
	sets := graph.NewSets(len(t.scale))
	start, columns := t.b.Pattern().Arrays()
	for i, end := range start[1:] {
		for p, first := start[i], -1; p < end; p++ {
			if t.b.Values()[p] == 0 {
				continue
			}
			if first < 0 {
				first = columns[p]
			}
			sets.Join(first, columns[p])
		}
	}
	return sets
}
