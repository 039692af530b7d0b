package steplist

// Solves with sparse right-hand sides, and for chosen rows of the solution. Block by block, L is applied by columns to the
// slots that are not zero. Then U is applied by rows, to those slots alone that are asked for or that a later block uses,
// and to what they lead to (Gilbert, 1994).

import (
	"cmp"
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// An index finds the steps of a slot. The first sparse solve makes it.
type index struct {
	ofRow, ofColumn []int32 // their slots
	turn            []int32 // of each slot
	upper           []run   // its row of U
	// The steps of L and between blocks that take from slot j are uses[useStart[j]:useStart[j+1]], in their order.
	useStart []int
	uses     []place
	exports  []int32 // the slots that later blocks use, ascending
	steps    int
	stored   int64
}

type (
	place struct{ part, at int32 }
	run   struct{ part, lo, hi int32 }
)

// ForgetSteps is called before the steps change other than in their values.
func (f *Factor[T]) ForgetSteps() { f.index.Store(nil) }

func (f *Factor[T]) indexed() *index {
	if known := f.index.Load(); known != nil {
		return known
	}
	n := len(f.Rows)
	x := &index{ofRow: graph.Inverse(f.Rows), ofColumn: graph.Inverse(f.Columns), turn: graph.Inverse(f.Pivots), upper: make([]run, n),
		useStart: make([]int, n+2), steps: f.Len(), stored: f.Stored()}
	for part, steps := range f.Parts {
		for at, s := range steps {
			if u := &x.upper[s.To]; x.turn[s.From] < x.turn[s.To] {
				x.useStart[s.From+2]++
			} else if u.hi == 0 {
				*u = run{int32(part), int32(at), int32(at + 1)}
			} else {
				u.hi++
			}
		}
	}
	for j := range n {
		x.useStart[j+2] += x.useStart[j+1]
	}
	x.uses = make([]place, x.useStart[n+1])
	for part, steps := range f.Parts {
		for at, s := range steps {
			if x.turn[s.From] < x.turn[s.To] {
				x.uses[x.useStart[s.From+1]] = place{int32(part), int32(at)}
				x.useStart[s.From+1]++
			}
		}
	}
	j := int32(0)
	for _, hi := range f.Ends {
		for ; j < hi; j++ {
			if uses := x.usesOf(j); len(uses) > 0 && f.step(uses[len(uses)-1]).To >= hi {
				x.exports = append(x.exports, j)
			}
		}
	}
	f.index.Store(x)
	return x
}

func (x *index) usesOf(j int32) []place { return x.uses[x.useStart[j]:x.useStart[j+1]] }

func (f *Factor[T]) step(p place) *Step[T] { return &f.Parts[p.part][p.at] }

// blockOf returns the slots of the block that has slot j.
func (f *Factor[T]) blockOf(j int32) (lo, hi int32) {
	b, _ := slices.BinarySearch(f.Ends, j+1)
	if b > 0 {
		lo = f.Ends[b-1]
	}
	return lo, f.Ends[b]
}

// SolveSparse sets the rows of x from those of b, which are valid and do not overlap. It reports whether x is finite.
func (f *Factor[T]) SolveSparse(ctx context.Context, x, b vectors.Sparse[T], threads int) (v supernodal.Visit, finite bool, err error) {
	r := f.reaches.Take()
	if r == nil {
		r = &reach[T]{Factor: f, at: make([]int32, len(f.Rows))}
	}
	defer f.reaches.Put(r)
	r.visit, finite = supernodal.Visit{}, true
	columns := width
	if len(f.Fronts) > 0 {
		columns = frontWidth
	}
	for lo := 0; lo < b.Cols && x.Rows > 0 && finite && err == nil; lo += columns {
		x, b := x.Columns(lo, min(b.Cols, lo+columns)), b.Columns(lo, min(b.Cols, lo+columns))
		if x.List == nil || b.List == nil || !r.follow(ctx, x, b) {
			finite, err = r.sweepAll(ctx, x, b, threads)
		} else {
			finite = vectors.CheckFinite(x.Dense) == nil
		}
	}
	if r.index != nil {
		r.visit.Whole, r.index = float64(r.stored), nil
	} else {
		r.visit.Whole = float64(f.Stored())
	}
	return r.visit, finite, cmp.Or(err, ctx.Err())
}

// A reach is the workspace of a sparse solve.
type reach[T scalar.Number] struct {
	*Factor[T]
	*index
	at      []int32 // of each slot, 1 + its place among those touched; zero between solves
	touched []int32
	values  []T // by those places
	solved  []bool
	pending task.Heap // the turns that L has yet to take
	wanted  []int32   // ascending slots
	needed  []int32   // of the block
	columns int
	steps   int
	visit   supernodal.Visit
}

// A step of a reach costs several of a whole solve, so one that takes over 1/longReach of them, and leastReach, is given up.
const longReach, leastReach = 16, 1 << 12

// follow reports whether it has set x.
func (r *reach[T]) follow(ctx context.Context, x, b vectors.Sparse[T]) bool {
	r.index, r.columns, r.steps = r.indexed(), b.Cols, 0
	defer r.forget()
	for _, i := range x.List {
		r.wanted = append(r.wanted, r.ofColumn[i])
	}
	slices.Sort(r.wanted)
	_, end := r.blockOf(r.wanted[len(r.wanted)-1])
	for k, i := range b.List {
		if j := r.ofRow[i]; j < end && !vectors.IsZero(b.Row(k)) {
			subtract(r.enlist(j), b.Row(k), -r.Inverse[j])
		}
	}
	for len(r.pending) > 0 && ctx.Err() == nil {
		if !r.solveBlock(ctx, end) {
			return false
		}
	}
	for k, i := range x.List {
		copy(x.Row(k), r.row(r.ofColumn[i]))
	}
	return true
}

func (r *reach[T]) forget() {
	for _, j := range r.touched {
		r.at[j] = 0
	}
	r.visit.Steps += float64(r.columns * (r.steps + len(r.touched)))
	r.touched, r.values, r.solved, r.pending, r.wanted = r.touched[:0], r.values[:0], r.solved[:0], r.pending[:0], r.wanted[:0]
}

func (r *reach[T]) isLong() bool { return r.steps > max(leastReach, r.index.steps/longReach) }

// row returns the values of a slot, which start as zeros. They move when another slot is first touched.
func (r *reach[T]) row(j int32) []T {
	if r.at[j] == 0 {
		r.touched, r.solved, r.values = append(r.touched, j), append(r.solved, false), append(r.values, make([]T, r.columns)...)
		r.at[j] = int32(len(r.touched))
	}
	return r.values[int(r.at[j]-1)*r.columns:][:r.columns]
}

// enlist is row for a slot that L has yet to take.
func (r *reach[T]) enlist(j int32) []T {
	if r.at[j] == 0 {
		r.pending.Push(r.turn[j])
	}
	return r.row(j)
}

// spread takes the steps from slot j to the slots [lo, hi).
func (r *reach[T]) spread(j, lo, hi int32) {
	for _, use := range r.usesOf(j) {
		s := r.step(use)
		if s.To >= hi {
			return
		}
		if r.steps++; s.To >= lo {
			to := r.enlist(s.To)
			subtract(to, r.row(j), s.Value)
		}
	}
}

// solveBlock takes the first that is not zero, unless the reach grows long. No slot from end on matters.
func (r *reach[T]) solveBlock(ctx context.Context, end int32) bool {
	lo, hi := r.blockOf(r.pending[0])
	r.needed = r.needed[:0]
	if hi < end {
		r.needed = append(r.needed, between(r.exports, lo, hi)...)
	}
	exports := len(r.needed)
	r.needed, r.steps = append(r.needed, between(r.wanted, lo, hi)...), r.steps+exports
	if at, found := slices.BinarySearchFunc(r.Fronts, lo, func(f Front[T], lo int32) int { return int(f.Lo - lo) }); found {
		r.solveInFront(ctx, r.Fronts[at])
	} else {
		for len(r.pending) > 0 && r.pending[0] < hi && !r.isLong() {
			r.spread(r.Pivots[r.pending.Pop()], lo, hi)
		}
		r.substitute()
	}
	for k := 0; k < exports && !r.isLong(); k++ {
		r.spread(r.needed[k], hi, end)
	}
	return !r.isLong()
}

// between returns those of some ascending slots that lie in [lo, hi).
func between(slots []int32, lo, hi int32) []int32 {
	first, _ := slices.BinarySearch(slots, lo)
	end, _ := slices.BinarySearch(slots, hi)
	return slots[first:end]
}

func (r *reach[T]) rowOfU(j int32) []Step[T] {
	u := r.upper[j]
	return r.Parts[u.part][u.lo:u.hi]
}

// substitute applies U to the needed slots, and before that to all that they lead to, which it appends to them.
func (r *reach[T]) substitute() {
	asked := len(r.needed)
	list := func(j int32) {
		if r.row(j); !r.solved[r.at[j]-1] {
			r.needed, r.solved[r.at[j]-1] = append(r.needed, r.turn[j]), true
		}
	}
	for _, j := range r.needed[:asked] {
		list(j)
	}
	for k := asked; k < len(r.needed); k++ {
		u := r.rowOfU(r.Pivots[r.needed[k]])
		if r.steps += len(u); r.isLong() {
			return
		}
		for _, s := range u {
			list(s.From)
		}
	}
	slices.Sort(r.needed[asked:])
	for _, turn := range slices.Backward(r.needed[asked:]) {
		for _, s := range r.rowOfU(r.Pivots[turn]) {
			subtract(r.row(s.To), r.row(s.From), s.Value)
		}
	}
}

func (r *reach[T]) solveInFront(ctx context.Context, front Front[T]) {
	b := vectors.Sparse[T]{Dense: crs.Dense[T]{Cols: r.columns, Stride: r.columns}}
	for len(r.pending) > 0 && r.pending[0] < front.Hi() {
		j := r.pending.Pop()
		b.Rows, b.List, b.Data = b.Rows+1, append(b.List, int(j-front.Lo)), append(b.Data, r.row(j)...)
	}
	x := vectors.Sparse[T]{Dense: crs.NewDense[T](len(r.needed), r.columns), List: make([]int, len(r.needed))}
	for k, j := range r.needed {
		x.List[k] = int(j - front.Lo)
	}
	v, _, _ := front.Upper.Twin.SolveSparse(ctx, x, b) // the caller looks at the context, and at the solution
	r.visit.Add(v)
	for k, j := range r.needed {
		copy(r.row(j), x.Row(k))
	}
}

// sweepAll is a whole solve but for its [Factor.sweepSparsely].
func (r *reach[T]) sweepAll(ctx context.Context, x, b vectors.Sparse[T], threads int) (finite bool, err error) {
	whole := x.Whole(len(r.Rows))
	finite, err = r.solve(ctx, whole, b.Spread(whole, len(r.Rows)), false, threads, func(slots []T) error {
		return r.sweepSparsely(ctx, crs.Dense[T]{Rows: len(r.Rows), Cols: b.Cols, Stride: b.Cols, Data: slots})
	})
	x.Pick(whole)
	return finite, err
}

// sweepSparsely skips the parts before the first slot that is not zero, and has the fronts follow paths.
func (r *reach[T]) sweepSparsely(ctx context.Context, slots crs.Dense[T]) error {
	first, fronts := int32(vectors.NextNonzero(slots, 0)), r.Fronts
	if r.visit.Swept += float64(len(slots.Data)); int(first) == slots.Rows {
		return nil
	}
	first, _ = r.blockOf(first)
	for part, steps := range r.Parts {
		if len(steps) > 0 && steps[len(steps)-1].To >= first {
			r.visit.Swept += float64(slots.Cols * len(steps))
			if err := takeAll(ctx, steps, slots.Data, slots.Cols, false); err != nil {
				return err
			}
		}
		if len(fronts) > 0 && int(fronts[0].Part) == part {
			if x := fronts[0].within(slots.Data, slots.Cols); fronts[0].Lo >= first {
				v, _, _ := fronts[0].Upper.Twin.SolveSparse(ctx, vectors.Sparse[T]{Dense: x}, vectors.Compress(x)) // as in solveFront
				r.visit.Add(v)
			}
			fronts = fronts[1:]
		}
	}
	return ctx.Err()
}
