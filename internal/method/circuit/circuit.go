// Package circuit factors the diagonal blocks of a matrix whose factors are too sparse for supernodes to pay.
//
// It works by rows, as the matrix is stored: each is solved against the rows of U before it, in time that follows the
// arithmetic (Gilbert and Peierls, 1988), and its pivot is a column that keeps the scaled U under 1/threshold.
// A refactorization replays those pivots and tests each. Blocks are independent, and so are the subtrees within one.
//
// The scaling only judges the pivots. A long row finds its reach by a sweep, in the order of memory. The factor is the list of
// a solve's steps, x[i] -= v x[j]: rows of two or three entries would cost more in mispredicted loops than the second index
// does in memory.
package circuit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/steplist"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Plan is the order of a pattern. Row Rows[k] is eliminated k-th, and prefers slot k for its pivot.
type Plan struct {
	Start []int   // of the rows of A
	Slots []int32 // of its entries
	Rows  []int32
	Parts []Part
	// Scattered says that rows which follow each other here lie far apart in A.
	Scattered bool
}

// A Part is consecutive blocks, whose steps are one list.
type Part struct {
	Lo    int32
	Ends  []int32
	Steps int // if each row gets the pivot that it prefers, at most
	// Foreign is one block that another method factors. Its steps are only its entries in earlier blocks.
	Foreign bool
}

// Hi returns the end of the last block.
func (p *Part) Hi() int32 { return p.Ends[len(p.Ends)-1] }

// maxThreads bounds the workspaces, each as long as a row.
const maxThreads = 16

// Bytes returns the memory that a factorization by the plan takes, on so many threads.
func Bytes[T scalar.Number](p *Plan, threads int) int64 {
	const bytesPerRow = 60
	bytes := int64(len(p.Rows)) * int64(bytesPerRow+min(threads, maxThreads)*scalar.Size[T]())
	for _, part := range p.Parts {
		bytes += int64(part.Steps) * stepBytes[T]()
	}
	return bytes
}

func stepBytes[T scalar.Number]() int64 { return int64(unsafe.Sizeof(steplist.Step[T]{})) }

// A Factorizer fills a factor, and keeps its pivots and its memory from one matrix to the next.
type Factorizer[T scalar.Number] struct {
	*Plan
	factor    *steplist.Factor[T]
	threshold float64
	reserve   func(bytes int64) error // beyond the plan's

	rows    []row  // by turn
	upper   []span // by slot: its row of U
	levels  []uint8
	parts   []outcome
	workers []worker[T]
	rounds  [][]job
	redone  []bool // by slot, during a revision

	values []T
}

// A row's steps from lo to inner lead out of its block, and those from there to hi are its row of L.
type row struct{ lo, inner, hi int32 }

type span struct{ lo, hi int32 }

// An outcome is what the search for the pivots of a part found.
type outcome struct {
	growth, flops float64
	nullity       int // the most rows of a block that had no pivot
	jobs          [][]job
	err           error
}

type worker[T scalar.Number] struct {
	x []T // a row by slots; all 0 between rows
	search
	_ [64]byte // keeps neighbours off this cache line
}

// New returns a factorizer into f, whose scaling the caller sets.
func New[T scalar.Number](p *Plan, f *steplist.Factor[T], threshold float64, threads int, reserve func(bytes int64) error) *Factorizer[T] {
	n, steps := len(p.Rows), 0
	f.Parts = make([][]steplist.Step[T], len(p.Parts))
	for i, part := range p.Parts {
		f.Parts[i], steps = memory.Raw[steplist.Step[T]](part.Steps), steps+part.Steps
	}
	f.Rows, f.Pivots, f.Inverse = graph.Raw(n), graph.Raw(n), memory.Raw[T](n)
	return &Factorizer[T]{Plan: p, factor: f, threshold: threshold, reserve: reserve, rows: memory.Raw[row](n), upper: memory.Raw[span](n),
		levels: make([]uint8, n), parts: make([]outcome, len(p.Parts)), workers: make([]worker[T], min(threads, maxThreads, 1+steps/jobCost))}
}

func (f *Factorizer[T]) worker(id int) *worker[T] {
	w := &f.workers[id]
	if w.x == nil {
		w.x = memory.Make[T](len(f.Rows))
	}
	return w
}

// GrowthLimit is how much larger than A a scaled row of the factor may be, and still leave a solution that passes its check.
func GrowthLimit[T scalar.Number]() float64 {
	if scalar.IsSingle[T]() {
		return 1e3
	}
	return 1e6
}

// Search factors a matrix with new pivots. A part that grows too much is factored again with the largest ones.
// It gives [factor.ErrFactorOverflow] if anything is not finite, and a [*factor.SingularError] if a row is left with zeros.
func (f *Factorizer[T]) Search(ctx context.Context, values []T) error {
	f.values = values
	f.factor.ForgetSteps()
	observer := task.Observing(ctx)
	observer.Expect(float64(len(f.Rows)))
	task.For(len(f.workers), len(f.Parts), func(id, i int) {
		if f.Parts[i].Foreign {
			f.parts[i] = f.startForeign(i)
			return
		}
		s := searcher[T]{Factorizer: f, worker: f.worker(id), ctx: ctx, id: id, observer: observer, since: time.Now()}
		if f.parts[i] = s.factorPart(i, f.threshold); f.parts[i].growth > GrowthLimit[T]() && (f.parts[i].err == nil || errors.Is(f.parts[i].err, factor.ErrFactorOverflow)) {
			s.observer = nil
			f.parts[i] = s.factorPart(i, 1)
		}
	})
	for id := range f.workers {
		f.workers[id].search = search{}
	}
	var err error
	nullity := 0
	for _, part := range f.parts {
		err, nullity = cmp.Or(err, part.err), max(nullity, part.nullity)
	}
	if err == nil && nullity > 0 {
		return &factor.SingularError{Rank: len(f.Rows) - nullity, Inertia: factor.Inertia{Zero: nullity}}
	}
	f.gatherRounds()
	return err
}

// Replay factors a matrix with the pivots of the last search, which succeeded, and reports whether all passed.
func (f *Factorizer[T]) Replay(ctx context.Context, values []T) (passed bool, err error) {
	f.values = values
	var failed atomic.Bool
	for _, jobs := range f.rounds {
		task.For(len(f.workers), len(jobs), func(id, i int) {
			if j := jobs[i]; f.Parts[j.part].Foreign {
				if !f.copyOutside(int(j.part)) {
					failed.Store(true)
				}
			} else if !failed.Load() && !f.replay(ctx, f.worker(id).x, j) {
				failed.Store(true)
			}
		})
	}
	return !failed.Load(), ctx.Err()
}

// startForeign gives each row of a foreign part its own slot, and a pivot of 1.
func (f *Factorizer[T]) startForeign(i int) outcome {
	for k := f.Parts[i].Lo; k < f.Parts[i].Hi(); k++ {
		f.factor.Rows[k], f.factor.Pivots[k], f.factor.Inverse[k] = f.Rows[k], k, 1
	}
	if !f.copyOutside(i) {
		return outcome{err: factor.ErrFactorOverflow}
	}
	return outcome{jobs: [][]job{{{part: int32(i)}}}}
}

// copyOutside sets the steps of a foreign part, and reports whether they are finite.
func (f *Factorizer[T]) copyOutside(i int) bool {
	part, steps := &f.Parts[i], f.factor.Parts[i][:0]
	var zero T
	for k := part.Lo; len(steps) < part.Steps; k++ {
		for p := f.Start[f.Rows[k]]; p < f.Start[f.Rows[k]+1]; p++ {
			if f.Slots[p] < part.Lo {
				steps, zero = append(steps, steplist.Step[T]{To: k, From: f.Slots[p], Value: f.values[p]}), zero+f.values[p]*0
			}
		}
	}
	return zero == 0
}

// Counts returns the multiplications and additions of the factorization, and the growth in the last search.
func (f *Factorizer[T]) Counts() (flops, growth float64) {
	for _, part := range f.parts {
		flops, growth = flops+part.flops, max(growth, part.growth)
	}
	return flops, growth
}

// size returns the scaled size of an entry as bits, which order as the sizes do, with NaN last.
func size[T scalar.Number](x T, scale float64, isComplex bool) uint64 {
	return math.Float64bits(scalar.Taxicab(x, isComplex)*scale) &^ (1 << 63)
}

// rowsPerFetch are fetched together.
const rowsPerFetch = 64

// fetch loads what the turns from k on read of A. Its loop has no branch, so its cache misses overlap, as those of rows
// in a scattered order would not. The sums are returned only so that they are computed.
//
//go:noinline
func (f *Factorizer[T]) fetch(k, end int32) (value T, slot int32, scale float64) {
	for _, i := range f.Rows[k:min(end, k+rowsPerFetch)] {
		first, last := f.Start[i], f.Start[i+1]-1
		value, slot, scale = value+f.values[first]+f.values[last], slot+f.Slots[first]+f.Slots[last], scale+f.factor.RowScale[i]
	}
	return value, slot, scale
}
