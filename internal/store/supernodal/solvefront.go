package supernodal

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// These steps move right-hand sides into and out of a front. One right-hand side goes forward conjugated,
// since U' y = b is transpose(U) conj(y) = conj(b), which needs no kernel that conjugates.

// prefetchRows is how far ahead rows of the caller's right-hand sides are fetched.
const prefetchRows = 12

func (w *solveWorker[T]) beginForward(front []T, s int32, unit symbolic.Unit) {
	r, t := w.run, w.tree
	k, m := t.Size(s)
	w.moveRows(kernel.Gather, front, r.b, s, prefetchRows)
	w.scale(front, s)
	clear(front[k*r.stride : (k+m)*r.stride])
	if r.columns == 1 {
		w.conjugate(front[:k])
	}
	if unit.Top {
		clear(front[(k+m)*r.stride:][:w.Lanes])
	}
	for _, c := range t.Children(s) {
		w.addToParent(front, w.later(c, unit), t.InParent(c))
	}
}

func (w *solveWorker[T]) addToParent(front, update []T, rel []int32) {
	if stride := w.run.stride; stride > 1 {
		w.MoveRows(kernel.ScatterAdd, w.ByRows(update, stride), w.ByRows(front, stride), w.Vectors(stride), rel, rel)
		return
	}
	for i, x := range update[:len(rel)] {
		front[rel[i]] += x
	}
}

func (w *solveWorker[T]) takeFromParent(known, front []T, rel []int32) {
	if stride := w.run.stride; stride > 1 {
		w.MoveRows(kernel.Gather, w.ByRows(known, stride), w.ByRows(front, stride), w.Vectors(stride), rel, rel)
		return
	}
	for i := range known[:len(rel)] {
		known[i] = front[rel[i]]
	}
}

// later returns the rows of the front of c, a child of a supernode of the unit, that follow its pivots.
func (w *solveWorker[T]) later(c int32, unit symbolic.Unit) []T {
	return w.front(c, unit)[int(w.tree.First[c+1]-w.tree.First[c])*w.run.stride:]
}

func (w *solveWorker[T]) endForward(front []T, s int32) {
	r, first, end := w.run, w.tree.First[s], w.tree.First[s+1]
	if r.columns == 1 {
		w.conjugate(front[:end-first])
	}
	w.divide(front, s, s+1)
	if r.waitsBetween() {
		copy(r.between[int(first)*r.stride:int(end)*r.stride], front)
		return
	}
	w.moveRows(kernel.Scatter, front, r.x, s, 0)
	if r.sweeps == Forward && end > first {
		w.checkRow(front[int(end-first-1)*r.stride:])
	}
}

func (w *solveWorker[T]) beginBackward(front []T, s int32, unit symbolic.Unit) {
	switch r := w.run; {
	case r.sweeps == Backward:
		w.moveRows(kernel.Gather, front, r.b, s, -prefetchRows)
		if k, m := w.tree.Size(s); unit.Top {
			clear(front[(k+m)*r.stride:][:w.Lanes])
		}
	case r.waitsBetween():
		copy(front, r.between[int(w.tree.First[s])*r.stride:int(w.tree.First[s+1])*r.stride])
	default:
		w.moveRows(kernel.Gather, front, r.x, s, -prefetchRows)
	}
}

func (w *solveWorker[T]) endBackward(front []T, s int32, unit symbolic.Unit) {
	r, t := w.run, w.tree
	for _, c := range t.Children(s) {
		w.takeFromParent(w.later(c, unit), front, t.InParent(c))
	}
	w.scaleAndCheck(front, s)
	w.moveRows(kernel.Scatter, front, r.x, s, 0)
	if t.First[s+1] > t.First[s] {
		w.checkRow(front)
	}
}

// checkRow looks at the row that a supernode solves last. Its triangle is dense, so an infinity or a NaN in any of its
// rows reaches that one.
func (w *solveWorker[T]) checkRow(row []T) {
	var zero T
	for _, x := range row[:w.run.columns] {
		zero += x * 0
	}
	if zero != 0 {
		w.run.overflow.Store(true)
	}
}

// moveRows moves the pivots' rows between a front and the caller's matrix, whose rows may end inside a vector.
// It prefetches for the pivots that are the given distance on.
func (w *solveWorker[T]) moveRows(direction kernel.Direction, front []T, caller panel.View[T], s int32, ahead int) {
	perm, first := w.tree.Perm, int(w.tree.First[s])
	rows, columns, stride := perm[first:w.tree.First[s+1]], w.run.columns, w.run.stride
	switch {
	case columns == 1 && direction == kernel.Gather:
		for i, row := range rows {
			front[i] = caller.Data[int(row)*caller.Row]
		}
	case columns == 1:
		for i, row := range rows {
			caller.Data[int(row)*caller.Row] = front[i]
		}
	case columns == stride:
		if ahead < 0 {
			ahead -= len(rows)
		}
		coming := perm[min(max(0, first+ahead), len(perm)-len(rows)):]
		w.MoveRows(direction, w.ByRows(front, stride), caller, w.Vectors(stride), rows, coming)
	case direction == kernel.Gather:
		clear(front[:len(rows)*stride])
		for i, row := range rows {
			copy(front[i*stride:], caller.Data[int(row)*caller.Row:][:columns])
		}
	default:
		for i, row := range rows {
			copy(caller.Data[int(row)*caller.Row:][:columns], front[i*stride:])
		}
	}
}

func (w *solveWorker[T]) conjugate(x []T) {
	if w.Conjugate != 0 {
		scalar.Conjugate(x)
	}
}
