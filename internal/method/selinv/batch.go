package selinv

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// frontsPerPoll is how often a batch, which may be one long chain, looks for a cancellation.
const frontsPerPoll = 256

// A front is both triangles of Z on a supernode's k pivots and m later columns, by rows.
type front[T scalar.Number] struct {
	data                     []T
	k, m, laterStart, stride int
}

func (w *worker[T]) frontOf(s int32) front[T] {
	k, m := w.plan.Size(s)
	laterStart, stride := w.plan.frontShape(k, m)
	return front[T]{w.stack[w.plan.front[s]:], k, m, laterStart, stride}
}

// z22 is the part of a front that its parent fills.
func (f *front[T]) z22() []T { return f.data[f.k*f.stride+f.laterStart:] }

func (w *worker[T]) invertBatch(batch symbolic.Unit) {
	for s := batch.Hi - 1; s >= batch.Lo; s-- {
		if s%frontsPerPoll == 0 && w.ctx.Err() != nil {
			return
		}
		f, p := w.frontOf(s), &w.plan.PanelsOf(s)[0]
		if !w.plan.Inside(s, batch) && f.m > 0 {
			w.gatherSquare(w.ByRows(f.z22(), f.stride), w.plan.later[s])
		}
		w.invertFront(&f, p)
		if w.plan.whole {
			w.storeFront(&f, p)
		}
		for _, c := range w.plan.Children(s) {
			w.handDown(w.frontOf(c), &f, w.plan.InParent(c))
		}
	}
}

func (w *worker[T]) invertFront(f *front[T], p *supernodal.Panel) {
	u11, _ := w.u.Parts(p)
	z11 := w.ByRows(f.data, f.stride)
	for i := range f.k {
		row := f.data[i*f.stride:][:f.laterStart]
		clear(row)
		row[i] = 1
	}
	w.SolveTransposed(u11, z11, f.k, 1)
	if f.m > 0 {
		u12, z12, z21 := w.loadLater(p, 0, 0, f.m), w.From(z11, 0, f.laterStart), w.From(z11, f.k, 0)
		w.multiply(kernel.Negate, z12, u12, w.ByRows(f.z22(), f.stride), f.k, f.m, f.m)
		w.Solve(u11, z12, f.m)
		adjoint(z21.Data, z12.Data, f.stride, f.k, f.m)
		w.multiply(kernel.Subtract, z11, u12, z21, f.k, f.k, f.m)
	}
	w.Solve(u11, z11, f.k)
	for i := range f.k {
		w.keepDiagonal(&f.data[i*f.stride+i], int(p.First)+i)
	}
}

// storeFront copies the pivots' rows to Z. Narrow rows are written as whole vectors, which overrun the next panel:
// that one is complete already, so it is put back.
func (w *worker[T]) storeFront(f *front[T], p *supernodal.Panel) {
	triangle, later := w.Z.Parts(p)
	var saved [kernel.MaxLanes]T
	next, rows := later[f.k*f.m:][:w.Lanes], w.ByRows(f.data, f.stride)
	copy(saved[:], next)
	w.StoreStair(triangle, rows)
	whole := f.m &^ (w.Lanes - 1)
	if whole > 0 {
		w.Scale(w.Strips(later, f.k), w.From(rows, 0, f.laterStart), f.k, w.Vectors(whole), 1)
	}
	if whole < f.m {
		w.Scale(panel.View[T]{Data: later[f.k*whole:], Row: f.m - whole}, w.From(rows, 0, f.laterStart+whole), f.k, 1, 1)
	}
	copy(next, saved[:])
}

// handDown gives a child the rows and columns of its parent's front that are its later ones.
func (w *worker[T]) handDown(child front[T], parent *front[T], rel []int32) {
	w.places = w.places[:0]
	for _, j := range rel {
		if int(j) >= parent.k {
			j += int32(parent.laterStart - parent.k)
		}
		w.places = append(w.places, int(j))
	}
	pick(child.z22(), child.stride, parent.data, parent.stride, rel, w.places)
}
