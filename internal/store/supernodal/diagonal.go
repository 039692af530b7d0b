package supernodal

import "github.com/tacho-solver/tacho/internal/sys/scalar"

// A Diagonal is S and D in S P A P' S = U'DU, by pivots. A [Solver] that has one does only [Both] sweeps.
type Diagonal[T scalar.Number] struct {
	Scale []T // powers of two
	// Inverse is the diagonal of inv(D), and Coupling the entries just right of it. Those are zero, except in the
	// first row of a 2 x 2 pivot, which lies within one supernode. LU has no Coupling.
	Inverse, Coupling []T
}

// scale multiplies the pivots' rows of a front by S, if there is one.
func (w *solveWorker[T]) scale(front []T, s int32) {
	if d := w.diagonal; d != nil {
		w.scaleRows(front, d.Scale[w.tree.First[s]:w.tree.First[s+1]])
	}
}

// scaleAndCheck is scale for rows of the solution, any of which it can make overflow.
func (w *solveWorker[T]) scaleAndCheck(front []T, s int32) {
	if w.diagonal == nil {
		return
	}
	w.scale(front, s)
	for i := range int(w.tree.First[s+1] - w.tree.First[s]) {
		w.checkRow(front[i*w.run.stride:])
	}
}

func (w *solveWorker[T]) scaleRows(front, factors []T) {
	if stride := w.run.stride; stride > 1 && len(factors) > 0 {
		w.ScaleRows(w.ByRows(front, stride), w.ByRows(front, stride), w.Vectors(stride), factors)
		return
	}
	for i, factor := range factors {
		front[i] *= factor
	}
}

// divide multiplies the pivots' rows of the supernodes [lo, hi) by inv(D), if there is one.
func (w *solveWorker[T]) divide(front []T, lo, hi int32) {
	d, stride := w.diagonal, w.run.stride
	if d == nil {
		return
	}
	inverse, done := d.Inverse[w.tree.First[lo]:w.tree.First[hi]], 0
	var coupling []T
	if d.Coupling != nil {
		coupling = d.Coupling[w.tree.First[lo]:w.tree.First[hi]]
	}
	for i, b := range coupling {
		if b == 0 {
			continue
		}
		w.scaleRows(front[done*stride:], inverse[done:i])
		x, y, below := front[i*stride:][:stride], front[(i+1)*stride:][:stride], b
		if w.Conjugate != 0 {
			below = scalar.Conj(b)
		}
		for j := range x {
			x[j], y[j] = inverse[i]*x[j]+b*y[j], below*x[j]+inverse[i+1]*y[j]
		}
		done = i + 2
	}
	w.scaleRows(front[done*stride:], inverse[done:])
}
