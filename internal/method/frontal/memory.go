package frontal

import (
	"slices"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Budget counts the bytes of a factorizer against a limit.
type Budget struct {
	mu          sync.Mutex
	used, limit int64          // the limit is zero until the system has been asked
	space       *scratch.Space // if not nil, it takes the blocks
}

// smallBytes are not worth asking the system about.
const smallBytes = 16 << 20

// NewBudget returns one within the limits.
func NewBudget(l engine.Limits) *Budget { return &Budget{limit: l.MaxMemory, space: l.Space} }

// Reserve counts so many more bytes, or returns a [*crs.LimitError].
func (b *Budget) Reserve(bytes int64) error {
	return b.count("the factor, which has outgrown its estimate,", bytes)
}

// Plan is Reserve for a part of the estimate.
func (b *Budget) Plan(bytes int64) error { return b.count("the factor", bytes) }

func (b *Budget) count(what string, bytes int64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.limit <= 0 && b.used+bytes > smallBytes {
		b.limit = max(1, b.used+memory.Available())
	}
	if b.limit > 0 && b.used+bytes > b.limit {
		return &crs.LimitError{What: what, Needed: b.used + bytes, Available: b.limit}
	}
	b.used += bytes
	return nil
}

// Release undoes Reserve.
func (b *Budget) Release(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= bytes
}

// aligned returns n elements of any value, with [panel.Slack] on both sides for the kernels to read.
func aligned[T scalar.Number](n int) []T {
	return memory.Uninitialized[T](n + 2*panel.Slack)[panel.Slack:][:n]
}

// An arena is the rest of one allocation. Its parts are aligned, and are each other's slack.
type arena[T scalar.Number] []T

func (a *arena[T]) take(n int) []T {
	part := (*a)[:n]
	*a = (*a)[wholeVectors(n):]
	return part
}

func grownBytes[T scalar.Number](n int) int64 {
	return int64(n+2*panel.Slack) * int64(scalar.Size[T]())
}

func grow[T scalar.Number](b *Budget, n int) ([]T, error) {
	if err := b.Reserve(grownBytes[T](n)); err != nil {
		return nil, err
	}
	return aligned[T](n), nil
}

func wholeVectors(n int) int { return (n + kernel.MaxLanes - 1) &^ (kernel.MaxLanes - 1) }

// A pool lends the memory of fronts. It takes the first gap that fits, which keeps to memory that is already touched.
type pool[T scalar.Number] struct {
	budget *Budget
	mu     sync.Mutex
	chunks [][]T
	size   int
	free   []extent // ascending, and never adjacent
}

// An extent is the addresses [lo, hi) of a pool. An address is a chunk's number, shifted, plus an offset in it.
type extent struct{ lo, hi int64 }

const chunkShift = 40

// init gives the pool a first chunk, which the budget already holds.
func (p *pool[T]) init(b *Budget, chunk []T) {
	p.budget, p.size = b, len(chunk)
	if len(chunk) > 0 {
		p.chunks, p.free = [][]T{chunk}, make([]extent, 0, 4)
	}
}

func (p *pool[T]) reset() {
	p.free = p.free[:0]
	for c := range p.chunks {
		p.freeChunk(c)
	}
}

func (p *pool[T]) freeChunk(c int) {
	lo := int64(c) << chunkShift
	p.free = append(p.free, extent{lo, lo + int64(len(p.chunks[c]))})
}

func (p *pool[T]) take(size int) ([]T, extent, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i, n := 0, wholeVectors(size)
	for i < len(p.free) && p.free[i].hi-p.free[i].lo < int64(n) {
		i++
	}
	if i == len(p.free) {
		chunk, err := grow[T](p.budget, max(n, p.size/8))
		if err != nil {
			return nil, extent{}, err
		}
		p.chunks, p.size = append(p.chunks, chunk), p.size+len(chunk)
		p.free = append(make([]extent, 0, cap(p.free)+1), p.free...) // the next run has this chunk in the list from its start
		p.freeChunk(len(p.chunks) - 1)
	}
	e := extent{p.free[i].lo, p.free[i].lo + int64(n)}
	if p.free[i].lo = e.hi; e.hi == p.free[i].hi {
		p.free = slices.Delete(p.free, i, i+1)
	}
	return p.chunks[e.lo>>chunkShift][e.lo&(1<<chunkShift-1):][:size], e, nil
}

func (p *pool[T]) give(e extent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := 0
	for i < len(p.free) && p.free[i].hi < e.lo {
		i++
	}
	switch {
	case i == len(p.free) || p.free[i].lo > e.hi:
		p.free = slices.Insert(p.free, i, e)
	case p.free[i].lo == e.hi:
		p.free[i].lo = e.lo
	case i+1 < len(p.free) && p.free[i+1].lo == e.hi:
		p.free[i].hi = p.free[i+1].hi
		p.free = slices.Delete(p.free, i+1, i+2)
	default:
		p.free[i].hi = e.hi
	}
}

// A recycler lends values that keep the slices which they have grown. After a reset, the same calls get the same
// values, so a run that repeats another grows nothing.
type recycler[V any] struct {
	made, spare []*V
	used        int // of those made, since the reset
}

func (r *recycler[V]) reset()    { r.spare, r.used = r.spare[:0], 0 }
func (r *recycler[V]) give(v *V) { r.spare = append(r.spare, v) }

func (r *recycler[V]) take() (v *V) {
	if last := len(r.spare) - 1; last >= 0 {
		v, r.spare = r.spare[last], r.spare[:last]
		return v
	}
	if r.used++; r.used > len(r.made) {
		r.made = append(r.made, new(V))
	}
	return r.made[r.used-1]
}
