// Package selinv computes Z = inv(U'U) on the pattern of U, by Takahashi's recurrence on supernodes.
//
// A panel of U is a triangle U11 and later columns U12. The rows of U Z = inv(U') that belong to it give
//
//	Z12 = -inv(U11) U12 Z22
//	Z11 = inv(U11) (inv(U11') - U12 Z12')
//
// and Z22, on the panel's later columns, lies within the pattern of its ancestors. So the recurrence runs from the roots
// to the leaves, in twice the operations of the factorization. A batch hands dense fronts down a private stack;
// the top of the tree gathers Z22 from the result, block by block. Each entry is summed by one task, in a fixed order.
package selinv

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// An Inverter holds the selected inverse of the factors of one layout. It does one run at a time.
type Inverter[T scalar.Number] struct {
	// Z is the upper triangle, with the diagonal itself. Unless the plan is whole, it has blocks for the top alone.
	Z *supernodal.Store[T]
	// Diagonal is in the numbering of A.
	Diagonal []T

	plan    *Plan
	workers []*worker[T]
	ctx     context.Context
	u       *supernodal.Store[T]
}

// A worker holds one thread's workspaces.
type worker[T scalar.Number] struct {
	*panel.Engine[T]
	*Inverter[T]

	stack  []T // the fronts of a batch
	left   []T // later columns of U, by rows: the left operand of every product
	right  []T // a block of Z, in strips
	square []T // columns of Z11, in strips

	from, to offsets
	places   []int
}

// New allocates the inverse of a factor whose layout the plan was made for.
func New[T scalar.Number](plan *Plan, u *supernodal.Store[T]) *Inverter[T] {
	z := &supernodal.Store[T]{Layout: u.Layout, Kernels: u.Kernels, Blocks: make([][]T, len(plan.blockSizes))}
	rest := memory.Uninitialized[T](plan.stored + 2*panel.Slack)[panel.Slack:]
	for b, size := range plan.blockSizes {
		z.Blocks[b], rest = rest[:size], rest[size:]
	}
	return &Inverter[T]{Z: z, Diagonal: make([]T, len(u.Perm)), plan: plan, workers: make([]*worker[T], plan.threads)}
}

// Run inverts a factor, and reports whether the result is finite. No entry exceeds the diagonal's largest.
func (v *Inverter[T]) Run(ctx context.Context, u *supernodal.Store[T]) (finite bool, err error) {
	v.ctx, v.u = ctx, u
	err = v.plan.graph.Run(ctx, v.plan.threads, v)
	v.ctx, v.u = nil, nil
	return !slices.ContainsFunc(v.Diagonal, func(x T) bool { return !scalar.IsFinite(x) }), err
}

// Do runs a step of the plan.
func (v *Inverter[T]) Do(id int, t int32) {
	w, p := v.workers[id], v.plan
	if w == nil {
		w = &worker[T]{Engine: panel.NewEngine(v.Z.Kernels), Inverter: v,
			stack: memory.Zeros[T](p.stackSize + panel.Slack), left: memory.Zeros[T](p.leftSize + panel.Slack)}
		if len(p.top) > 0 {
			w.right, w.square = memory.Zeros[T](blockSize), memory.Zeros[T](blockSize)
		}
		v.workers[id] = w
	}
	switch s := p.steps[t]; s.kind {
	case stepBatch:
		w.invertBatch(p.Units[s.target])
	case stepLater:
		w.invertLater(&p.top[s.target], s.lo, s.hi)
	case stepTriangle:
		w.invertTriangle(&p.top[s.target], s.lo, s.hi)
	}
}

// loadLater copies the later columns [lo, hi) of a panel of U to left, from a row on.
func (w *worker[T]) loadLater(p *supernodal.Panel, row, lo, hi int) panel.View[T] {
	_, later := w.u.Parts(p)
	k, left := int(p.K), w.ByRows(w.left, oddVectors(hi-lo, w.Lanes))
	whole := w.RoundUp(hi - lo)
	if !p.Padded {
		whole = (hi - lo) &^ (w.Lanes - 1)
	}
	if whole > 0 {
		w.Scale(left, w.From(w.Strips(later, k), row, lo), k-row, w.Vectors(whole), 1)
	}
	if tail := hi - lo - whole; tail > 0 {
		w.Scale(w.From(left, 0, whole), w.ByRows(later[k*(lo+whole)+row*tail:], tail), k-row, 1, 1)
	}
	return left
}

// multiply applies A B to C, for an A that is stored by rows.
func (w *worker[T]) multiply(mode kernel.Mode, c, a, b panel.View[T], rows, columns, depth int) {
	t := w.Operands(c, a, 0, b)
	t.AStep, t.ARow, t.ANext0, t.ANext1, t.Conjugate = 1, a.Row, w.Rows*a.Row, w.Rows*a.Row, 0
	t.Mode, t.Rows, t.Vectors, t.Depth = mode, rows, w.Vectors(columns), depth
	w.Tile(t)
}

// keepDiagonal drops the rounding errors from the imaginary part of a diagonal entry, and records it.
func (w *worker[T]) keepDiagonal(z *T, pivot int) {
	if scalar.IsComplex[T]() {
		*z = scalar.FromReal[T](scalar.Re(*z))
	}
	w.Diagonal[w.plan.Perm[pivot]] = *z
}
