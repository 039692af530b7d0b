package lu

// The blocks that package frontal factors.

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/method/circuit"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/store/steplist"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A front is the analysis of such a block. Its rows and columns are numbered by their slots from lo on, and its entries
// name the values of the whole matrix.
type front struct {
	*symbolic.Analysis
	part, lo int32
	nnz      int64 // off the diagonal
	flops    float64
	large    bool // enough for a back end

	// These last until it is analyzed.
	pattern *crs.Pattern
	ordered *symbolic.Ordered
}

// analyze also puts the block's rows in their order.
func (f *front) analyze(ctx context.Context, a *Analysis, threads int) (err error) {
	if f.Analysis, err = symbolic.Analyze(ctx, f.pattern, symbolic.BothTriangles, f.ordered, 0, threads); err != nil {
		return err
	}
	perm := f.Tree().Perm
	rows := a.Rows[f.lo:][:len(perm)]
	if f.pattern != a.Pattern {
		if int64(a.Pattern.NNZ()) > symbolic.MaxEntries {
			return &crs.LimitError{What: "the matrix", Needed: int64(a.Pattern.NNZ()), Available: symbolic.MaxEntries, Unit: "entries"}
		}
		f.nameSources(a, rows, threads)
	}
	before := slices.Clone(rows)
	for k, i := range perm {
		rows[k], perm[k] = before[i], int32(k)
	}
	f.pattern, f.ordered = nil, nil
	return nil
}

func (f *front) nameSources(a *Analysis, rows []int32, threads int) {
	start, columns := a.Pattern.Arrays()
	ownStart, own := f.pattern.Arrays()
	sources, entries := memory.Raw[uint32](len(own)), f.Entries().List
	task.Chunks(threads, len(rows), rowsPerTask, func(_, lo, hi int) {
		for k := lo; k < hi; k++ {
			for p := start[rows[k]]; p < start[rows[k]+1]; p++ {
				if at, found := slices.BinarySearch(own[ownStart[k]:ownStart[k+1]], int(a.turns[columns[p]]-f.lo)); found {
					sources[ownStart[k]+at] = uint32(p)
				}
			}
		}
	})
	for e := range entries {
		entries[e].Source = sources[entries[e].Source]
	}
}

// A frontFactorizer keeps what a refactorization of a front is judged against.
type frontFactorizer[T scalar.Number] struct {
	*frontal.Factorizer[T]
	*front
	rowScale []float64
	growth   float64
	added    int64
}

// scale takes the store's scaling, as far as T holds it, and sets the powers of the block's entries.
func (f *frontFactorizer[T]) scale(a *Analysis, store *steplist.Factor[T], powers []int16, threads int) {
	reach, columns := 0x1p1000, store.SlotScale[f.lo:][:len(f.rowScale)]
	if scalar.IsSingle[T]() {
		reach = 0x1p126
	}
	for k, i := range a.Rows[f.lo:][:len(columns)] {
		store.RowScale[i], columns[k] = min(max(store.RowScale[i], 1/reach), reach), min(max(columns[k], 1/reach), reach)
		f.rowScale[k] = store.RowScale[i]
	}
	exponent := func(power float64) int16 { return int16(math.Float64bits(power)>>52) - 1023 }
	task.Chunks(threads, len(columns), rowsPerTask, func(_, lo, hi int) {
		for k := lo; k < hi; k++ {
			i, own := a.Rows[int(f.lo)+k], exponent(f.rowScale[k])
			for p := a.Start[i]; p < a.Start[i+1]; p++ {
				powers[p] = own + exponent(store.SlotScale[a.Slots[p]])
			}
		}
	})
	f.SetScaling(f.rowScale, columns, powers)
}

// search factors with new pivots, and again with the strictest threshold if that grows too much.
func (f *frontFactorizer[T]) search(ctx context.Context, values []T, threshold float64) (err error) {
	const strictest = 0.5
	for _, f.Threshold = range []float64{threshold, strictest} {
		if err = f.Attempt(ctx, values, math.MaxInt64, false); err == nil && f.Outcome.Zeros == 0 {
			f.growth, f.added = f.largestPivot(), f.Added
		}
		grew := errors.Is(err, frontal.ErrOverflow) || err == nil && f.Outcome.Zeros == 0 && f.growth > circuit.GrowthLimit[T]()
		if !grew || f.Threshold == strictest {
			break
		}
	}
	return err
}

// replay reports whether the last pivots, and others where those fail, give a factor about as good as the search's.
// It never tries a delayed row again, so delays pile up: they may double, and add a share of the operations.
func (f *frontFactorizer[T]) replay(ctx context.Context, values []T) bool {
	return f.isSound(f.Attempt(ctx, values, f.patience(), true))
}

func (f *frontFactorizer[T]) patience() int64 {
	const pileShare = 1.0 / 16
	return 2*f.added + int64(min(pileShare*f.flops, frontal.MaxFlops))
}

// isSound takes the result of a replay.
func (f *frontFactorizer[T]) isSound(err error) bool {
	return err == nil && f.Outcome.Zeros == 0 && f.largestPivot() <= max(circuit.GrowthLimit[T](), 2*f.growth)
}

// largestPivot of the scaled matrix, over the threshold, bounds all of D U.
func (f *frontFactorizer[T]) largestPivot() float64 {
	least, _ := f.Extremes()
	return 1 / least
}
