package leastsquares

import (
	"fmt"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A tall is B: the weighted A or, if that is wide, its adjoint, with its columns scaled by D to a length of about 1.
type tall[T crs.Scalar] struct {
	b       refine.System[T]
	wide    bool
	dense   bool      // a few rows would put many times the entries of B into B'B
	roots   []float64 // of the weights, or nil
	damping float64
	scale   []float64 // D
	// diagonal is added to B'B: the squares of the damping times D, and any springs.
	diagonal []float64
	// drift bounds the roundoffs in an entry of B'B. Those of a long column of equal entries do not cancel.
	drift float64
}

func newTall[T crs.Scalar](a refine.System[T]) (t *tall[T], err error) {
	const termsPerRoundoff, perRoot, perMean, growth = 64, 2, 10, 10
	rows, cols := a.Dims()
	t = &tall[T]{wide: rows < cols, scale: make([]float64, min(rows, cols)), diagonal: make([]float64, min(rows, cols))}
	switch p := a.Matrix.Pattern(); {
	case a.Shares != nil && t.wide:
		t.b, err = derive(a, Adjoint, refine.Form{})
	case a.Shares != nil:
		t.b, err = derive(a, Copy, refine.Form{})
	default:
		if t.wide {
			p = p.Transpose()
		}
		t.b.Matrix, err = crs.FromPattern(p, memory.Raw[T](p.NNZ()))
	}
	if err != nil {
		return nil, err
	}
	entries, lengths := float64(a.Stored()), make([]uint32, len(t.scale)+1)
	long := max(perRoot*math.Sqrt(float64(len(t.scale))), perMean*entries/float64(max(rows, cols)+1))
	err = t.b.Each(refine.Lengths, 1, func(p refine.Piece[T]) { t.dense = countLengths(p, lengths, long) > growth*entries })
	t.drift = max(1, float64(slices.Max(lengths))/termsPerRoundoff)
	return t, err
}

// countLengths sets those of the columns, and sums the squares of those of the rows that are over long.
func countLengths[T crs.Scalar](p refine.Piece[T], lengths []uint32, long float64) (squares float64) {
	start, columns := p.Matrix.Pattern().Arrays()
	own := message.Blank(p.Cols, lengths, 1)
	for _, j := range columns {
		own[j]++
	}
	message.Sum(p.Cols, lengths, own, 1)
	long = message.Tell(p.Rows, long)
	part := 0.0
	for i, end := range start[1:] {
		if length := float64(end - start[i]); length > long {
			part += length * length
		}
	}
	for _, part := range message.Concat(p.Rows, []float64{part}) {
		squares += part
	}
	return squares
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
func (t *tall[T]) load(a refine.System[T]) (finite bool, err error) {
	switch {
	case a.Shares != nil:
		err = update(t.b)
	case t.wide:
		copy(t.b.Values(), a.Matrix.ConjTranspose().Values())
	default:
		copy(t.b.Values(), a.Values())
	}
	if err == nil {
		err = t.b.Each(refine.ColumnScaling, 1, func(p refine.Piece[T]) { finite = t.scaleColumns(p) })
	}
	return finite, err
}

// lendRoots returns those of the weights on an axis, or nil.
func (t *tall[T]) lendRoots(axis *message.Axis) []float64 {
	if !message.Tell(axis, t.roots != nil) {
		return nil
	}
	return message.Lend(axis, t.roots, 1)
}

// scaleColumns is the rest of load, after the copy.
func (t *tall[T]) scaleColumns(b refine.Piece[T]) (finite bool) {
	start, columns := b.Matrix.Pattern().Arrays()
	values, isComplex, wide, weighted := b.Values(), scalar.IsComplex[T](), message.Tell(b.Rows, t.wide), b.Rows
	if wide {
		weighted = b.Cols
	}
	for i, roots := 0, t.lendRoots(weighted); i < len(start)-1 && roots != nil; i++ {
		for p := start[i]; p < start[i+1]; p++ {
			row := i
			if wide {
				row = columns[p]
			}
			values[p] *= scalar.FromReal[T](roots[row])
		}
	}
	// The largest entries come first, so that no square overflows.
	for j := range t.scale {
		t.scale[j] = t.damping
	}
	tops := message.Blank(b.Cols, t.scale, 1)
	for p, j := range columns {
		tops[j] = max(tops[j], scalar.Taxicab(values[p], isComplex))
	}
	message.Raise(b.Cols, t.scale, tops)
	finite, squares := true, t.diagonal
	for j, largest := range t.scale {
		finite, t.scale[j] = finite && largest <= math.MaxFloat64, reciprocalPower[T](largest)
		squares[j] = t.damping * t.scale[j] * t.damping * t.scale[j]
	}
	scale, own := message.Lend(b.Cols, t.scale, 1), message.Blank(b.Cols, squares, 1)
	for p, j := range columns {
		size := scalar.Taxicab(values[p], isComplex) * scale[j]
		own[j] += size * size
	}
	message.Sum(b.Cols, squares, own, 1)
	factors := make([]T, len(t.scale))
	for j, sum := range squares {
		t.scale[j] = reciprocalPower[T](math.Sqrt(sum) / t.scale[j])
		t.diagonal[j], factors[j] = t.damping*t.scale[j]*t.damping*t.scale[j], scalar.FromReal[T](t.scale[j])
	}
	factors = message.Lend(b.Cols, factors, 1)
	for p, j := range columns {
		values[p] *= factors[j]
	}
	return finite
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

// components returns those of B'B.
func (t *tall[T]) components() (graph.Sets, error) {
	sets := graph.NewSets(len(t.scale))
	return sets, t.b.Each(refine.JoinedColumns, 1, func(p refine.Piece[T]) { joinColumns(p, sets) })
}

// joinColumns joins those that have nonzeros in one row.
func joinColumns[T crs.Scalar](b refine.Piece[T], sets graph.Sets) {
	start, columns := b.Matrix.Pattern().Arrays()
	values := b.Values()
	b.JoinColumns(sets, func(own graph.Sets) {
		for i, end := range start[1:] {
			for p, first := start[i], -1; p < end; p++ {
				if values[p] == 0 {
					continue
				}
				if first < 0 {
					first = columns[p]
				}
				own.Join(first, columns[p])
			}
		}
	})
}
