package supernodal

import (
	"unsafe"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// These are the steps of solvefront.go and solvepanel.go for the commonest case: a whole Cholesky solve of one
// right-hand side, through a batch. Its fronts hold a few hundred numbers, so calls and waits for memory would cost
// more than the arithmetic. The caller's rows move in one loop for the batch, where their cache misses overlap.

func (r *solve[T]) isPlainVector() bool {
	return r.columns == 1 && r.sweeps == Both && r.Diagonal == nil
}

// A batchSweep holds, for the loop over a batch, what it would otherwise reach through several pointers.
type batchSweep[T scalar.Number] struct {
	*kernel.Set[T]
	sweep                *kernel.Sweep[T]
	fetch                *kernel.Fetch[T]
	panels               []Panel // of supernode lo and on
	lo                   int32
	lanes                int
	shift                uint
	front, relStart      []int
	parent, rel          []int32
	childStart, children []int32
	blocks               [][]T
	stack, shared        []T
}

func (w *solveWorker[T]) batchSweep(batch symbolic.Unit) batchSweep[T] {
	t, l := w.tree, w.store.Layout
	b := batchSweep[T]{Set: w.Set, sweep: w.Sweeper(), fetch: w.Prefetcher(), lo: batch.Lo, lanes: w.Lanes, shift: w.Shift,
		panels: l.Panels[l.PanelStart[batch.Lo]:l.PanelStart[batch.Hi]], front: w.run.plan.front, relStart: t.RelStart,
		parent: t.Parent, rel: t.Rel, blocks: w.store.Blocks, stack: w.stack, shared: w.run.shared}
	b.childStart, b.children = t.ChildLists()
	b.sweep.Ahead, b.fetch.Count = prefetchBytes, 0
	return b
}

// open returns the numbers and the front of the batch's panel i.
func (b *batchSweep[T]) open(i int) (data, front []T) {
	p, s, area := &b.panels[i], b.lo+int32(i), b.stack
	if int(b.parent[s]-b.lo) >= len(b.panels) {
		area = b.shared
	}
	return b.blocks[p.Block][p.Offset:], area[b.front[s]:]
}

// child returns the places of a child's later rows in its parent's front, and those rows.
func (b *batchSweep[T]) child(c int32) (rel []int32, later []T) {
	rel = b.rel[b.relStart[c]:b.relStart[c+1]]
	return rel, b.stack[b.front[c]+int(b.panels[c-b.lo].K):][:len(rel)]
}

func (b *batchSweep[T]) aim(m, narrow, wide *T, depth, columns int) *kernel.Sweep[T] {
	s := b.sweep
	s.M, s.Narrow, s.Wide, s.Depth, s.Strips, s.Tail = m, narrow, wide, depth, columns>>(b.shift&63), columns&(b.lanes-1)
	return s
}

func (w *solveWorker[T]) forwardBatch(batch symbolic.Unit) {
	b, first := w.batchSweep(batch), w.tree.First[batch.Lo]
	y, rhs, stride := w.run.between, w.run.b.Data, w.run.b.Row
	own := y[first:w.tree.First[batch.Hi]]
	for k, row := range w.tree.Perm[first:][:len(own)] {
		own[k] = rhs[int(row)*stride]
	}
	scalar.Conjugate(own)
	for i := range b.panels {
		p, s := &b.panels[i], b.lo+int32(i)
		k, m := int(p.K), int(p.M)
		data, front := b.open(i)
		copy(front, y[p.First:][:k])
		clear(front[k : k+m])
		for _, c := range b.children[b.childStart[s]:b.childStart[s+1]] {
			rel, update := b.child(c)
			for j, place := range rel {
				front[place] += update[j]
			}
		}
		for j := 0; j < k; j += b.lanes {
			width := min(b.lanes, k-j)
			if j > 0 {
				b.Forward(b.aim(&data[0], &front[0], &front[j], j, width))
			}
			solveTransposedTile(front[j:j+width], data[j*width:], width)
			data = data[(j+width)*width:]
		}
		if m > 0 {
			b.Forward(b.aim(&data[0], &front[0], &front[k], k, m))
		}
		copy(y[p.First:], front[:k])
	}
	scalar.Conjugate(own)
}

// childrenAhead is how far down the places of supernodes in their parents are prefetched: past most children.
const childrenAhead = 12

func (w *solveWorker[T]) backwardBatch(batch symbolic.Unit) {
	b, y := w.batchSweep(batch), w.run.between
	b.sweep.Ahead = -prefetchBytes
	for i := len(b.panels) - 1; i >= 0; i-- {
		if s := int(b.lo) + i - childrenAhead; s >= 0 && b.relStart[s+1] > b.relStart[s] {
			b.fetch.Start, b.fetch.Bytes = (*T)(unsafe.Pointer(&b.rel[b.relStart[s]])), 4*(b.relStart[s+1]-b.relStart[s])
			b.Fetch(b.fetch)
		}
		p, s := &b.panels[i], b.lo+int32(i)
		k, m := int(p.K), int(p.M)
		data, front := b.open(i)
		copy(front, y[p.First:][:k])
		whole := k &^ (b.lanes - 1)
		end := whole*(whole+b.lanes)/2 + k*(k-whole)
		if m > 0 {
			b.Backward(b.aim(&data[end], &front[0], &front[k], k, m))
		}
		for j := (k - 1) &^ (b.lanes - 1); j >= 0; j -= b.lanes {
			width := min(b.lanes, k-j)
			end -= (j + width) * width
			solveTile(front[j:j+width], data[end+j*width:], width)
			if j > 0 {
				b.Backward(b.aim(&data[end], &front[0], &front[j], j, width))
			}
		}
		copy(y[p.First:], front[:k])
		for _, c := range b.children[b.childStart[s]:b.childStart[s+1]] {
			rel, known := b.child(c)
			for j, place := range rel {
				known[j] = front[place]
			}
		}
	}
	first, x, stride := w.tree.First[batch.Lo], w.run.x.Data, w.run.x.Row
	var zero T
	for k, value := range y[first:w.tree.First[batch.Hi]] {
		x[int(w.tree.Perm[int(first)+k])*stride] = value
		zero += value * 0
	}
	if zero != 0 {
		w.run.overflow.Store(true)
	}
}
