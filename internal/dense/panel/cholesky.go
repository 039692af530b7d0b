package panel

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Factor overwrites the k x columns block [A B], held in strips, with [U inv(U')B], where A = U'U is k x k.
// Only the upper triangle of A matters, and the diagonal of U is left as its reciprocals.
// It returns k, or the first row whose pivot is not positive and finite. That is left on the diagonal, and spoils the rest.
func (e *Engine[T]) Factor(block View[T], k, columns int) int {
	vectors := e.Vectors(columns)
	t := e.onStrips(kernel.Factor, block.Vec>>(e.Shift&63), e.Lanes, block.Vec)
	t.Pivots = &e.pivots[0]
	for i := 0; i < k; i += e.Rows {
		strip, lane := i>>(e.Shift&63), i&(e.Lanes-1)
		above := block.Data[strip*block.Vec:]
		t.A, t.B, t.C = &above[lane], &above[0], &above[i*e.Lanes]
		t.Rows, t.Vectors, t.Depth = min(e.Rows, k-i), vectors-strip, i
		e.Tile(t)
		if diagonal, step := above[i*e.Lanes+lane:], e.Lanes+1; !scalar.IsFinite(diagonal[(t.Rows-1)*step]) {
			row := 0
			for scalar.IsFinite(diagonal[row*step]) {
				row++
			}
			diagonal[row*step] = e.pivots[row]
			return i + row
		}
	}
	return k
}
