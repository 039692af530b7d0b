package circuit

// The first factorization. A row's pattern is all that its entries reach through the rows of U, and a depth-first search
// finds it in an order of elimination. Once a row of U holds the pivot of a row that it updates, that row leads to all of
// its other slots that have no pivot yet, so later searches skip those (Eisenstat and Liu, 1993).

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/steplist"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A search is the workspace for the slots of one part.
type search struct {
	slots         []slot
	spent         []float64 // the cost of the rows before each turn
	reached, open []int32   // the row's slots that have a pivot, in postorder, and its others
	path          []frame
}

type slot struct {
	metBy    int32 // the last turn that reached it, plus 1
	searched int32 // how many entries of its row of U lead anywhere new; open while it has no pivot
	pruned   bool
	wantedBy int32 // while it is open, the turn that prefers it; then its own
}

const open = -1

type frame struct{ slot, next, end int32 }

// A searcher factors one part. The steps of L fill its list from the front. The open block's rows of U fill it from the
// back, so that they are in reverse order, and are counted from there.
type searcher[T scalar.Number] struct {
	*Factorizer[T]
	*worker[T]
	outcome
	steps       []steplist.Step[T]
	front, back int32
	lo          int32 // of the part
	isComplex   bool

	ctx      context.Context
	id       int
	observer *task.Observer
	since    time.Time
}

// costPerPoll operations take a few milliseconds, between two looks at the context.
const costPerPoll = 1 << 20

func (s *searcher[T]) factorPart(i int, threshold float64) outcome {
	part, f := &s.Parts[i], s.factor
	s.outcome, s.steps, s.front, s.back, s.lo, s.isComplex = outcome{}, f.Parts[i][:cap(f.Parts[i])], 0, 0, part.Lo, scalar.IsComplex[T]()
	n := int(part.Hi() - part.Lo)
	s.slots, s.spent = graph.Sized(s.slots, n), graph.Sized(s.spent, n+1)
	for k := range int32(n) {
		s.slots[k], f.Pivots[s.lo+k] = slot{searched: open, wantedBy: s.lo + k}, s.lo+k
	}
	s.spent[0] = 0
	first, polled := part.Lo, part.Lo
	for _, end := range part.Ends {
		nullity := 0
		for k := first; k < end && s.err == nil; k++ {
			if s.Scattered && k%rowsPerFetch == 0 {
				s.fetch(k, part.Hi())
			}
			if !s.factorRow(k, first, threshold) {
				nullity++
			}
			if k+1 == part.Hi() || s.spent[k+1-s.lo]-s.spent[polled-s.lo] > costPerPoll {
				s.poll(k + 1 - polled)
				polled = k + 1
			}
		}
		if s.nullity = max(s.nullity, nullity); s.err != nil {
			return s.outcome
		}
		s.closeBlock(first, end)
		first = end
	}
	if f.Parts[i] = s.steps[:s.front]; s.nullity == 0 {
		s.jobs = s.cutJobs(i)
	}
	return s.outcome
}

func (s *searcher[T]) poll(rows int32) {
	if s.observer.Finished(s.id, s.since, float64(rows)); s.err == nil {
		s.err, s.since = s.ctx.Err(), time.Now()
	}
}

// closeBlock moves the rows of U up to those of L.
func (s *searcher[T]) closeBlock(first, end int32) {
	copy(s.steps[s.front:], s.steps[len(s.steps)-int(s.back):])
	s.front, s.back = s.front+s.back, 0
	for j := first; j < end; j++ {
		s.upper[j] = span{s.front - s.upper[j].lo, s.front - s.upper[j].hi}
	}
}

func (s *searcher[T]) rowOfU(j int32) []steplist.Step[T] {
	return s.steps[len(s.steps)-int(s.upper[j].lo) : len(s.steps)-int(s.upper[j].hi)]
}

// factorRow takes turn k, in the block that starts at first, and reports whether it found a pivot.
func (s *searcher[T]) factorRow(k, first int32, threshold float64) (found bool) {
	i, x := s.Rows[k], s.x
	slots := s.Slots[s.Start[i]:s.Start[i+1]]
	s.reached, s.open = s.reached[:0], s.open[:0]
	outside, long := 0, len(slots) >= max(leastSwept, int(k-first)/turnsPerEntry)
	for _, j := range slots {
		switch {
		case j < first:
			outside++
		case long:
			s.meet(j, k)
		case s.slots[j-s.lo].metBy != k+1:
			s.reach(j, k)
		}
	}
	if long {
		s.sweep(first, k)
	}
	if s.makeRoom(outside + len(s.reached) + max(0, len(s.open)-1)); s.err != nil {
		return true
	}
	steps, r := s.steps, row{lo: s.front}
	r.inner = r.lo
	for p, value := range s.values[s.Start[i]:s.Start[i+1]] {
		if j := slots[p]; j < first {
			steps[r.inner] = steplist.Step[T]{From: j, Value: value}
			r.inner++
		} else {
			x[j] = value
		}
	}
	r.hi = r.inner
	updates := 0
	for _, j := range slices.Backward(s.reached) {
		u := s.rowOfU(j)
		steps[r.hi] = steplist.Step[T]{From: j, Value: eliminate(x, j, u)}
		r.hi, updates = r.hi+1, updates+len(u)
	}
	s.flops += float64(2*updates + len(s.open) - 1)
	s.spent[k+1-s.lo] = s.spent[k-s.lo] + float64(rowCost+updates+entryCost*(int(r.hi-r.lo)+len(s.open)))
	pivot := s.choose(k, threshold)
	if pivot < 0 {
		for _, j := range s.open {
			x[j] = 0
		}
		return false
	}
	s.rows[k], s.front = r, r.hi
	s.store(k, pivot)
	s.prune(pivot)
	return true
}

// eliminate takes slot j out of the row x, by its row of U, and returns what was there.
func eliminate[T scalar.Number](x []T, j int32, u []steplist.Step[T]) T {
	multiple := x[j]
	x[j] = 0
	for _, step := range u {
		x[step.From] -= multiple * step.Value
	}
	return multiple
}

// reach lists all that slot j leads to, and that turn k has not met.
func (s *searcher[T]) reach(j, k int32) {
	slots, steps, path := s.slots, s.steps, s.path[:0]
	for current := (frame{slot: -1}); ; {
		if own := &slots[j-s.lo]; own.metBy != k+1 {
			if own.metBy = k + 1; own.searched == open {
				s.open = append(s.open, j)
			} else {
				next := int32(len(steps)) - s.upper[j].lo
				path, current = append(path, current), frame{j, next, next + own.searched}
			}
		}
		for current.next == current.end {
			if len(path) == 0 {
				s.path = path
				return
			}
			s.reached = append(s.reached, current.slot)
			current, path = path[len(path)-1], path[:len(path)-1]
		}
		j = steps[current.next].From
		current.next++
	}
}

// A row of leastSwept entries, and one for every turnsPerEntry turns before it, reaches much of U.
const leastSwept, turnsPerEntry = 256, 256

// sweep is reach for the slots that turn k has met. It goes through the turns in order, which is the order of memory.
func (s *searcher[T]) sweep(first, k int32) {
	for turn := first; turn < k; turn++ {
		j := s.factor.Pivots[turn]
		if own := &s.slots[j-s.lo]; own.metBy == k+1 && own.searched != open && own.wantedBy == turn {
			s.reached = append(s.reached, j)
			for _, step := range s.rowOfU(j)[:own.searched] {
				s.meet(step.From, k)
			}
		}
	}
	slices.Reverse(s.reached)
}

func (s *searcher[T]) meet(j, k int32) {
	if own := &s.slots[j-s.lo]; own.metBy != k+1 {
		if own.metBy = k + 1; own.searched == open {
			s.open = append(s.open, j)
		}
	}
}

// makeRoom lengthens the list if so many more steps do not fit.
func (s *searcher[T]) makeRoom(count int) {
	needed := int(s.front) + int(s.back) + count
	if needed <= len(s.steps) {
		return
	}
	if needed > math.MaxInt32 {
		s.err = &crs.LimitError{What: "a block of the factor", Needed: int64(needed), Available: math.MaxInt32, Unit: "entries"}
		return
	}
	length := min(needed+needed/2, math.MaxInt32)
	if s.err = s.reserve(int64(length-len(s.steps)) * stepBytes[T]()); s.err != nil {
		return
	}
	longer := memory.Raw[steplist.Step[T]](length)[:length:length]
	copy(longer, s.steps[:s.front])
	copy(longer[length-int(s.back):], s.steps[len(s.steps)-int(s.back):])
	s.steps = longer
}

// choose returns the slot that turn k prefers if that passes, or else the largest. It is -1 if all are zero.
func (s *searcher[T]) choose(k int32, threshold float64) int32 {
	f, largest, top := s.factor, int32(-1), uint64(0)
	for _, j := range s.open {
		if bits := size(s.x[j], f.SlotScale[j], s.isComplex); bits > top {
			largest, top = j, bits
		}
	}
	if s.growth = max(s.growth, min(math.Float64frombits(min(top, infinity))*f.RowScale[s.Rows[k]], math.MaxFloat64)); largest < 0 {
		return -1
	}
	preferred := f.Pivots[k]
	if s.slots[preferred-s.lo].metBy == k+1 && passes(size(s.x[preferred], f.SlotScale[preferred], s.isComplex), top, threshold) {
		return preferred
	}
	// The turn that wanted the largest gets the slot that this one leaves.
	other := s.slots[largest-s.lo].wantedBy
	f.Pivots[other], s.slots[preferred-s.lo].wantedBy = preferred, other
	return largest
}

const infinity = 0x7ff << 52

func passes(pivot, largest uint64, threshold float64) bool {
	return pivot > 0 && largest < infinity && math.Float64frombits(pivot) >= threshold*math.Float64frombits(largest)
}

// store divides the row by its pivot, and keeps its part of U.
func (s *searcher[T]) store(k, pivot int32) {
	f, x := s.factor, s.x
	inverse := 1 / x[pivot]
	zero := x[pivot]*0 + inverse*0
	x[pivot], f.Pivots[k], f.Rows[pivot], f.Inverse[pivot] = 0, pivot, s.Rows[k], inverse
	count := int32(len(s.open) - 1)
	s.upper[pivot], s.back = span{s.back + count, s.back}, s.back+count
	u := s.rowOfU(pivot)[:0]
	for _, j := range s.open {
		if j != pivot {
			u = append(u, steplist.Step[T]{To: pivot, From: j, Value: x[j] * inverse})
			zero, x[j] = zero+x[j]*inverse*0, 0
		}
	}
	lower := s.steps[s.rows[k].lo:s.rows[k].hi]
	for p := range lower {
		lower[p].To, lower[p].Value = pivot, lower[p].Value*inverse
		zero += lower[p].Value * 0
	}
	if own := &s.slots[pivot-s.lo]; zero == 0 {
		own.searched, own.wantedBy = count, k
	} else {
		s.err = factor.ErrFactorOverflow
	}
}

// prune shortens the searches through the rows of U that hold the new pivot.
func (s *searcher[T]) prune(pivot int32) {
	for _, j := range s.reached {
		own := &s.slots[j-s.lo]
		if own.pruned {
			continue
		}
		u := s.rowOfU(j)
		if !slices.ContainsFunc(u, func(step steplist.Step[T]) bool { return step.From == pivot }) {
			continue
		}
		own.pruned, own.searched = true, 0
		for p, step := range u {
			if s.slots[step.From-s.lo].searched != open {
				u[p], u[own.searched] = u[own.searched], step
				own.searched++
			}
		}
	}
}
