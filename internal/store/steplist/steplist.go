// Package steplist stores a very sparse LU factor as the list of the steps that solve with it.
//
// The unknowns lie in slots. A solve puts each entry of b, over its pivot, in the slot of that pivot's column, and then
// takes each step in turn. For each diagonal block, the steps are its rows of L in order, with their entries in earlier
// blocks, and then its rows of U in reverse. So a solve is one loop without a branch to mispredict, and the transposed solve
// is the same loop backwards. A block that is too full for that is a [Front], and only its entries in earlier blocks are steps.
package steplist

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Step is x[To] -= Value x[From].
type Step[T scalar.Number] struct {
	To, From int32
	Value    T
}

// A Factor is the steps, and what lies in each slot.
type Factor[T scalar.Number] struct {
	Rows, Columns []int32 // of A, by slot
	Inverse       []T     // of the pivots, by slot
	Pivots        []int32 // the slots in the order of elimination, which differs from theirs only within a block
	Ends          []int32 // of the blocks
	Parts         [][]Step[T]
	Fronts        []Front[T] // ascending
	// The scaling that the pivots were chosen under, which the numbers do not include: by rows of A, and by slots.
	RowScale, SlotScale []float64

	idle    memory.Shelf[[]T]
	index   atomic.Pointer[index]
	reaches memory.Shelf[reach[T]]
}

// A Front is the supernodal factor of the block that has the slots from Lo on, and is solved with after the steps of a part.
// Its rows and columns are numbered by those slots, whose own pivots are 1.
type Front[T scalar.Number] struct {
	Part, Lo int32
	Upper    *supernodal.Solver[T] // whose twin is the lower triangle
	// Elsewhere, if not nil, solves in place of Upper, which then holds no triangle.
	Elsewhere func(ctx context.Context, x crs.Dense[T], transposed bool) error
}

// Hi returns the end of the slots.
func (f Front[T]) Hi() int32 { return f.Lo + int32(len(f.Upper.Perm)) }

// Stored counts the numbers of the factor.
func (f *Factor[T]) Stored() int64 {
	count := len(f.Rows) + f.Len()
	for _, front := range f.Fronts {
		count += 2 * (front.Upper.Entries() - len(front.Upper.Perm))
	}
	return int64(count)
}

// Close ends the threads that linger after a solve.
func (f *Factor[T]) Close() {
	for _, front := range f.Fronts {
		if front.Upper != nil {
			front.Upper.Close()
			front.Upper.Twin.Close()
		}
	}
}

// Len counts the steps.
func (f *Factor[T]) Len() (steps int) {
	for _, part := range f.Parts {
		steps += len(part)
	}
	return steps
}

const (
	// width right-hand sides take each step together.
	width = 8
	// frontWidth go through the fronts together, which have threads of their own.
	frontWidth = 48
	// slotsPerTask repay waking a core.
	slotsPerTask = 1 << 16
	// stepsPerPoll take about a millisecond, between two looks at the context.
	stepsPerPoll = 1 << 19
)

// Solve sets X = inv(A) B or, if adjoint, inv(A') B, and reports whether that is finite. The two are the same or disjoint.
func (f *Factor[T]) Solve(ctx context.Context, x, b crs.Dense[T], adjoint bool, threads int) (finite bool, err error) {
	if len(f.Rows) == 0 {
		return true, nil
	}
	if b.Cols <= width {
		return f.solve(ctx, x, b, adjoint, threads, nil)
	}
	var overflowed atomic.Bool
	outer, columns := threads, width
	if len(f.Fronts) > 0 {
		outer, columns = 1, frontWidth
	}
	task.Chunks(outer, b.Cols, columns, func(_, lo, hi int) {
		if finite, _ := f.solve(ctx, vectors.Columns(x, lo, hi), vectors.Columns(b, lo, hi), adjoint, threads/outer, nil); !finite {
			overflowed.Store(true)
		}
	})
	return !overflowed.Load(), ctx.Err()
}

// solve takes all steps, unless it is given another sweep.
func (f *Factor[T]) solve(ctx context.Context, x, b crs.Dense[T], adjoint bool, threads int, sweep func(slots []T) error) (finite bool, err error) {
	n, k := len(f.Rows), b.Cols
	space := cmp.Or(f.idle.Take(), new([]T))
	defer f.idle.Put(space)
	if len(*space) < n*k {
		*space = memory.Raw[T](n * k)
	}
	slots := (*space)[:n*k]
	in, out, before, after := f.Rows, f.Columns, f.Inverse, []T(nil)
	if adjoint {
		in, out, before, after = out, in, after, before
	}
	task.Chunks(threads, n, slotsPerTask, func(_, lo, hi int) {
		gather(slots[lo*k:hi*k], b, in[lo:hi])
		if adjoint { // inv(A') b = conj(inv(A^T) conj(b))
			scalar.Conjugate(slots[lo*k : hi*k])
		} else {
			scaleRows(slots[lo*k:hi*k], before[lo:hi])
		}
	})
	if sweep != nil {
		err = sweep(slots)
	} else {
		err = f.sweep(ctx, slots, k, adjoint)
	}
	if err != nil {
		return false, err
	}
	var overflowed atomic.Bool
	task.Chunks(threads, n, slotsPerTask, func(_, lo, hi int) {
		if adjoint {
			scaleRows(slots[lo*k:hi*k], after[lo:hi])
			scalar.Conjugate(slots[lo*k : hi*k])
		}
		if !scatter(x, slots[lo*k:hi*k], out[lo:hi]) {
			overflowed.Store(true)
		}
	})
	return !overflowed.Load(), nil
}

func gather[T scalar.Number](slots []T, b crs.Dense[T], rows []int32) {
	if b.Cols == 1 {
		for s, i := range rows {
			slots[s] = b.Data[int(i)*b.Stride]
		}
		return
	}
	for s, i := range rows {
		copy(slots[s*b.Cols:], b.Data[int(i)*b.Stride:][:b.Cols])
	}
}

func scaleRows[T scalar.Number](slots, factors []T) {
	k := len(slots) / len(factors)
	if k == 1 {
		for s, factor := range factors {
			slots[s] *= factor
		}
		return
	}
	for s, factor := range factors {
		for j := range k {
			slots[s*k+j] *= factor
		}
	}
}

func scatter[T scalar.Number](x crs.Dense[T], slots []T, rows []int32) (finite bool) {
	if x.Cols == 1 {
		for s, i := range rows {
			x.Data[int(i)*x.Stride] = slots[s]
		}
	} else {
		for s, i := range rows {
			copy(x.Data[int(i)*x.Stride:], slots[s*x.Cols:][:x.Cols])
		}
	}
	for _, entry := range slots {
		if entry*0 != 0 {
			return false
		}
	}
	return true
}

func (f *Factor[T]) sweep(ctx context.Context, slots []T, k int, transposed bool) error {
	for i := range f.Parts {
		if transposed {
			i = len(f.Parts) - 1 - i
		}
		if transposed {
			if err := f.solveFront(ctx, i, slots, k, true); err != nil {
				return err
			}
		}
		if err := takeAll(ctx, f.Parts[i], slots, k, transposed); err != nil {
			return err
		}
		if !transposed {
			if err := f.solveFront(ctx, i, slots, k, false); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func takeAll[T scalar.Number](ctx context.Context, steps []Step[T], slots []T, k int, transposed bool) error {
	for len(steps) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		if count := min(len(steps), stepsPerPoll); transposed {
			takeBackwards(steps[len(steps)-count:], slots, k)
			steps = steps[:len(steps)-count]
		} else {
			take(steps[:count], slots, k)
			steps = steps[count:]
		}
	}
	return nil
}

// within views the front's part of the slots, for k right-hand sides.
func (f Front[T]) within(slots []T, k int) crs.Dense[T] {
	return crs.Dense[T]{Rows: len(f.Upper.Perm), Cols: k, Stride: k, Data: slots[int(f.Lo)*k : int(f.Hi())*k]}
}

// solveFront does so if the part has one.
func (f *Factor[T]) solveFront(ctx context.Context, part int, slots []T, k int, transposed bool) error {
	at, found := slices.BinarySearchFunc(f.Fronts, part, func(front Front[T], part int) int { return int(front.Part) - part })
	if !found {
		return nil
	}
	front := f.Fronts[at]
	x, solver := front.within(slots, k), front.Upper
	if front.Elsewhere != nil {
		return front.Elsewhere(ctx, x, transposed)
	}
	if !transposed {
		solver = solver.Twin
	}
	_, err := solver.Solve(ctx, x, x, supernodal.Both) // the caller looks at all of the solution
	return err
}

func take[T scalar.Number](steps []Step[T], x []T, k int) {
	if k == 1 {
		for _, s := range steps {
			x[s.To] -= s.Value * x[s.From]
		}
		return
	}
	for _, s := range steps {
		subtract(x[int(s.To)*k:][:k], x[int(s.From)*k:][:k], s.Value)
	}
}

func takeBackwards[T scalar.Number](steps []Step[T], x []T, k int) {
	for _, s := range slices.Backward(steps) {
		subtract(x[int(s.From)*k:][:k], x[int(s.To)*k:][:k], s.Value)
	}
}

func subtract[T scalar.Number](to, from []T, value T) {
	for j := range to {
		to[j] -= value * from[j]
	}
}
