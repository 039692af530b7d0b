package indefinite

import (
	"slices"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/arena"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// A budget counts the bytes of a factorizer against a limit.
type budget struct {
	mu          sync.Mutex
	used, limit int64 // the limit is zero until the system has been asked
}

// smallBytes are not worth asking the system about.
const smallBytes = 16 << 20

func (b *budget) reserve(bytes int64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.limit <= 0 && b.used+bytes > smallBytes {
		b.limit = max(1, b.used+memlimit.Available())
	}
	if b.limit > 0 && b.used+bytes > b.limit {
		what := "the factor"
		if b.used > 0 {
			what = "the factor, which has outgrown its estimate,"
		}
		return &crs.LimitError{What: what, Needed: b.used + bytes, Available: b.limit}
	}
	b.used += bytes
	return nil
}

func (b *budget) release(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= bytes
}

// aligned returns n elements of any value, with [panel.Slack] on both sides for the kernels to read.
func aligned[T scalar.Number](n int) []T {
	return arena.Uninitialized[T](n + 2*panel.Slack)[panel.Slack:][:n]
}

func grow[T scalar.Number](b *budget, n int) ([]T, error) {
	if err := b.reserve(int64(n+2*panel.Slack) * int64(scalar.Size[T]())); err != nil {
		return nil, err
	}
	return aligned[T](n), nil
}

func wholeVectors(n int) int { return (n + kernel.MaxLanes - 1) &^ (kernel.MaxLanes - 1) }

// A pool lends the memory of fronts. It takes the first gap that fits, which keeps to memory that is already touched.
type pool[T scalar.Number] struct {
	budget *budget
	mu     sync.Mutex
	chunks [][]T
	size   int
	free   []extent // ascending, and never adjacent
}

// An extent is the addresses [lo, hi) of a pool. An address is a chunk's number, shifted, plus an offset in it.
type extent struct{ lo, hi int64 }

const chunkShift = 40

// init gives the pool a first chunk, which the budget already holds.
func (p *pool[T]) init(b *budget, size int) {
	p.budget, p.chunks, p.size = b, [][]T{aligned[T](size)}, size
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

func (p *pool[T]) take(n int) ([]T, extent, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n = wholeVectors(n)
	i := 0
	for i < len(p.free) && p.free[i].hi-p.free[i].lo < int64(n) {
		i++
	}
	if i == len(p.free) {
		chunk, err := grow[T](p.budget, max(n, p.size/8))
		if err != nil {
			return nil, extent{}, err
		}
		p.chunks, p.size = append(p.chunks, chunk), p.size+len(chunk)
		p.freeChunk(len(p.chunks) - 1)
	}
	e := extent{p.free[i].lo, p.free[i].lo + int64(n)}
	if p.free[i].lo = e.hi; e.hi == p.free[i].hi {
		p.free = slices.Delete(p.free, i, i+1)
	}
	return p.chunks[e.lo>>chunkShift][e.lo&(1<<chunkShift-1):][:n], e, nil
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
