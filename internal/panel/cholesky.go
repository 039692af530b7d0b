package panel

import (
	"math"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// Factor overwrites the k x columns block [A B], held in strips, with [U inv(U')B], where A = U'U is k x k.
// Only the upper triangle of A matters, and the diagonal of U is left as its reciprocals.
// It returns k, or the first row whose pivot is not positive and finite.
func (e *Engine[T]) Factor(block View[T], k, columns int) int {
	vectors := e.Vectors(columns)
	t := e.Operands(block, block, 0, block)
	for i := 0; i < k; i += e.Rows {
		strip, lane := i>>(e.Shift&63), i&(e.Lanes-1)
		above := strip * block.Vec
		diagonal := above + i*e.Lanes
		t.A, t.Rows, t.Depth = &block.Data[above+lane], min(e.Rows, k-i), i
		if i > 0 {
			t.B, t.C, t.Mode, t.Vectors = &block.Data[above], &block.Data[diagonal], kernel.Subtract, 1
			e.Tile(t)
		}
		if done := e.factorTile(block.Data[diagonal+lane:], e.Lanes, t.Rows, min(e.Lanes-lane, columns-i)); done < t.Rows {
			return i + done
		}
		if t.Vectors = vectors - strip - 1; t.Vectors > 0 {
			t.B, t.C, t.Mode = &block.Data[above+block.Vec], &block.Data[diagonal+block.Vec], kernel.Solve
			e.Tile(t)
		}
	}
	return k
}

// tileFactorer returns the unblocked form of Factor, for the part of a strip that meets the diagonal.
func tileFactorer[T scalar.Number]() func(tile []T, stride, rows, columns int) int {
	switch {
	case !scalar.IsComplex[T]() && scalar.IsSingle[T]():
		return factorReal[float32, T]
	case !scalar.IsComplex[T]():
		return factorReal[float64, T]
	case scalar.IsSingle[T]():
		return factorComplex[float32, T]
	}
	return factorComplex[float64, T]
}

func reciprocalRoot[R scalar.Real](pivot R) (R, bool) {
	return R(1 / math.Sqrt(float64(pivot))), pivot > 0 && float64(pivot) <= math.MaxFloat64
}

func factorReal[R scalar.Real, T scalar.Number](tile []T, stride, rows, columns int) int {
	a := scalar.Parts[R](tile)
	for p := range rows {
		row := a[p*stride:][:columns]
		r, ok := reciprocalRoot(row[p])
		if !ok {
			return p
		}
		row[p] = r
		for j := p + 1; j < len(row); j++ {
			row[j] *= r
		}
		for i := p + 1; i < rows; i++ {
			below, u := a[i*stride:][:columns], row[i]
			for j := i; j < len(row); j++ {
				below[j] -= u * row[j]
			}
		}
	}
	return rows
}

func factorComplex[R scalar.Real, T scalar.Number](tile []T, stride, rows, columns int) int {
	a := scalar.Parts[R](tile)
	for p := range rows {
		row := a[2*p*stride:][:2*columns]
		r, ok := reciprocalRoot(row[2*p])
		if !ok {
			return p
		}
		row[2*p], row[2*p+1] = r, 0
		for j := 2*p + 2; j < len(row); j++ {
			row[j] *= r
		}
		for i := p + 1; i < rows; i++ {
			below, re, im := a[2*i*stride:][:2*columns], row[2*i], row[2*i+1]
			for j := 2 * i; j < len(row); j += 2 {
				below[j] -= re*row[j] + im*row[j+1]
				below[j+1] -= re*row[j+1] - im*row[j]
			}
		}
	}
	return rows
}
