package definite

// The steps that move a factor's blocks between the pool and a scratch file.

import (
	"context"

	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Needed returns the elements [lo, hi) of a complete block that matter, if so many of its later columns do not.
type Needed func(block int32, skipped int) (lo, hi int)

// Page has a factorizer whose plan came from [NewPagedPlan] keep its blocks in a region of the plan's sizes.
// It will change the list of its store's blocks.
func (f *Factorizer[T]) Page(r *scratch.Region, needed Needed) {
	f.region, f.needed, f.store.Blocks = r, needed, make([][]T, r.Len())
}

// neededByCholesky is the [Needed] of blocks that are as their layout says.
func (p *Plan) neededByCholesky(block int32, skipped int) (lo, hi int) {
	if source := p.top.panelIn(block); source != nil {
		lo = p.LaterOffset(source, skipped)
	}
	return lo, p.BlockSizes[block]
}

func (f *Factorizer[T]) runPaged(ctx context.Context) error {
	f.region.Lock()
	defer f.region.Unlock()
	f.region.Forget()
	return f.plan.Graph.RunWithErrands(ctx, f.plan.Threads, f, f)
}

// IsErrand is that of [task.Errands].
func (f *Factorizer[T]) IsErrand(t int32) bool {
	return f.plan.steps[t].kind == stepRead || f.plan.steps[t].kind == stepWrite
}

// RunErrand is that of [task.Errands]. It also takes a claim.
func (f *Factorizer[T]) RunErrand(t int32) (err error) {
	s := &f.plan.steps[t]
	m := f.plan.Paging.moves[s.target]
	if s.kind != stepClaim && m.first > f.failed.Load() {
		return nil
	}
	for side := f; side != nil && err == nil; side = side.twin {
		err = side.move(s.kind, m)
		m.at += f.region.PagesOf(m.block, m.block+1)
	}
	return err
}

func (f *Factorizer[T]) move(kind stepKind, m move) error {
	r, size := f.region, scalar.Size[T]()
	pages := r.PagesOf(m.block, m.block+1)
	if kind == stepClaim {
		f.store.Blocks[m.block] = memory.As[T](r.Claim(m.at, pages))
		return nil
	}
	lo, hi := 0, pages*scratch.Page/size
	if int(m.block) < len(f.plan.BlockSizes) {
		lo, hi = f.needed(m.block, int(m.skipped))
	}
	if kind == stepWrite {
		f.store.NoteDiagonal(m.block)
		return r.Write(m.block, m.at, hi*size)
	}
	f.store.Blocks[m.block] = memory.As[T](r.Memory(m.at, pages))
	return r.Read(m.block, m.block+1, m.at, lo*size)
}

// spill packs pushes that are in the ring into their block.
func (f *Factorizer[T]) spill(from span) {
	for i := from.lo; i < from.hi; i++ {
		block, stride := f.inRing(f.plan.pushes[i])
		pack(f.spilledPush(i), block, stride, f.plan.pushes[i])
	}
}

func (f *Factorizer[T]) spilledPush(push int32) []T {
	at := f.plan.Paging.spilled[push]
	return f.store.Blocks[at.block][at.offset:]
}

// pack copies the block of a push to rows that follow each other.
func pack[T scalar.Number](dst, block []T, stride int, c contribution) {
	for i := range c.rows.len() {
		copy(dst[i*c.columns.len():], block[i*stride:][:c.columns.len()])
	}
}

// panelIn returns the panel of the top that a block holds, or nil.
func (c *topColumns) panelIn(block int32) *supernodal.Panel {
	if i := c.search(func(p *topPanel) bool { return p.Block >= block }); i < len(c.panels) && c.panels[i].Block == block {
		return c.panels[i].Panel
	}
	return nil
}
