package supernodal

import (
	"unsafe"

	"github.com/tacho-solver/tacho/internal/symbolic"
)

// These are the steps of solvefront.go and solvepanel.go for the commonest case: a whole solve of one
// right-hand side, through a batch. Its fronts hold a few hundred numbers, so each is one call of a kernel, which
// also adds to the parent's front or reads from it. The caller's rows move in one loop, where their cache misses overlap.

func (r *solve[T]) isPlainVector() bool {
	return r.columns == 1 && r.sweeps == Both
}

// placeVectors gives the fronts of a batch their places for such a solve, and returns the rows that they take.
// A front lives from its first child's turn to its own. Even and odd depths have separate stacks, in which those nest.
func placeVectors(t *symbolic.Tree, places []int32, batch symbolic.Unit, rows func(s int32) int) int {
	odd := t.OddDepths(batch)
	var top, peak [2]int
	open := func(s int32) {
		side := odd[s-batch.Lo]
		places[s] = int32(top[side])
		top[side] += rows(s)
		peak[side] = max(peak[side], top[side])
	}
	for s := batch.Lo; s < batch.Hi; s++ {
		if len(t.Children(s)) == 0 {
			open(s)
		}
		if t.Inside(s, batch) && t.Children(t.Parent[s])[0] == s {
			open(t.Parent[s])
		}
		top[odd[s-batch.Lo]] = int(places[s])
	}
	for s := batch.Lo; s < batch.Hi; s++ {
		places[s] += int32(odd[s-batch.Lo]) * int32(peak[0])
	}
	return peak[0] + peak[1]
}

// sweepBatch does a part of a batch, upward if forward. Then the stack starts and ends the batch as zeros.
func (w *solveWorker[T]) sweepBatch(batch, part symbolic.Unit, stack []T, forward bool) {
	t, y, blocks, sweep := w.tree, w.run.between, w.store.Blocks, w.Sweeper()
	panels := w.store.Panels[w.store.PanelStart[batch.Lo]:w.store.PanelStart[batch.Hi]]
	places, parents, relStart := w.run.plan.vector[batch.Lo:batch.Hi], t.Parent[batch.Lo:batch.Hi], t.RelStart[batch.Lo:batch.Hi]
	i, end, step, lane := int(part.Lo-batch.Lo), int(part.Hi-batch.Lo), 1, w.Lanes-1
	if !forward {
		i, end, step = end-1, i-1, -1
	}
	for sweep.Solves = 1; i != end; i += step {
		p, front := &panels[i], stack[places[i]:]
		sweep.M, sweep.Narrow, sweep.Front, sweep.Wide = &blocks[p.Block][p.Offset], &y[p.First], &front[0], &front[p.K]
		sweep.Depth, sweep.Columns, sweep.LastStep, sweep.Index = int(p.K), int(p.M), int(p.K)&lane, nil
		var leaving []T
		if parent := uint32(parents[i] - batch.Lo); parent < uint32(len(places)) {
			sweep.Index, sweep.Parent = unsafe.SliceData(t.Rel[relStart[i]:]), &stack[places[parent]]
		} else if p.M > 0 {
			leaving = w.later(batch.Lo+int32(i), batch)[:p.M]
		}
		if forward {
			if w.Forward(sweep); leaving != nil {
				clear(front[p.K:][:copy(leaving, front[p.K:])])
			}
			continue
		}
		if leaving != nil {
			copy(front[p.K:], leaving)
		}
		w.Backward(sweep)
	}
}

func (w *solveWorker[T]) forwardBatch(batch, part symbolic.Unit) {
	first, rhs, stride := w.tree.First[part.Lo], w.run.b.Data, w.run.b.Row
	own := w.run.between[first:w.tree.First[part.Hi]]
	for k, row := range w.tree.Perm[first:][:len(own)] {
		own[k] = rhs[int(row)*stride]
	}
	if d := w.diagonal; d != nil {
		w.scaleRows(own, d.Scale[first:][:len(own)])
	}
	w.conjugate(own)
	w.sweepBatch(batch, part, w.zeros, true)
	w.conjugate(own)
	w.divide(own, part.Lo, part.Hi)
}

func (w *solveWorker[T]) backwardBatch(batch, part symbolic.Unit) {
	w.sweepBatch(batch, part, w.stack, false)
	first, x, stride := w.tree.First[part.Lo], w.run.x.Data, w.run.x.Row
	own := w.run.between[first:w.tree.First[part.Hi]]
	if d := w.diagonal; d != nil {
		w.scaleRows(own, d.Scale[first:][:len(own)])
	}
	var zero T
	for k, row := range w.tree.Perm[first:][:len(own)] {
		x[int(row)*stride] = own[k]
		zero += own[k] * 0
	}
	if zero != 0 {
		w.run.overflow.Store(true)
	}
}
