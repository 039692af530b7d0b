package definite

// A rank's shared panels are idle until their turns, so its buffers lodge in them. All lie in one array. The panels fill it
// from the end, the first turn's last. What is held for a turn from the start, such as a collected partial, lies at the
// beginning, the last turn's first. Partials pass through the gap between the two, which a spare part keeps open.

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A demand is the elements that a turn takes on one rank.
type demand struct {
	panel   int // that the rank owns, or copies
	held    int
	out, in int // the partial that it forms, and the largest that it receives
}

// A gap of gapPartials lets a rank work that many panels ahead of the slowest, which hides the messages and the critical path.
const gapPartials = 6

// gapLimit returns the most that a rank which stores so much spends on that. The fewer the ranks, the more often each is on
// the critical path, and the more it gains.
func gapLimit(stored, ranks int) int {
	return stored / (4 * min(3, max(1, ranks-1))) &^ (kernel.MaxLanes - 1)
}

// spareFor returns what the demands of a rank's turns take beyond their panels.
func spareFor(demands []demand, limit int) (spare int) {
	var held, idle int
	for _, d := range slices.Backward(demands) {
		held += d.held
		gap := max(d.out+d.in, min(gapPartials*max(d.out, d.in), limit))
		spare, idle = max(spare, held+gap-idle), idle+d.panel
	}
	return spare
}

// A lodging places all that in the array.
type lodging struct {
	task.Ring
	demands []demand
	// In turn t the gap is from floors[t] to ceilings[t+1], where its panel starts.
	floors, ceilings []int
	widest           int // a wider gap is not used, so as to keep to the cache
	next             int
}

func newLodging(demands []demand, limit int) *lodging {
	l := &lodging{demands: demands, floors: make([]int, len(demands)+1), ceilings: make([]int, len(demands)+1)}
	l.ceilings[len(demands)] = spareFor(demands, limit)
	for t, d := range slices.Backward(demands) {
		l.floors[t], l.ceilings[t], l.widest = l.floors[t+1]+d.held, l.ceilings[t+1]+d.panel, max(l.widest, (gapPartials+2)*max(d.out, d.in))
	}
	l.Size = l.ceilings[0]
	return l
}

// hold places something that lasts from the start to a turn, after so much else that does.
func (l *lodging) hold(turn, after, size int) *task.Lease {
	lease, _ := l.TakeAt(l.floors[turn+1]+after, size)
	return lease
}

// settle places a turn's panel for good, and returns the tasks that its first writer must wait for.
func (l *lodging) settle(turn int) (start int, users []int32) {
	_, users = l.TakeAt(l.ceilings[turn+1], l.demands[turn].panel)
	return l.ceilings[turn+1], users
}

// pass places a partial in the gap, in a circle. If the rank forms a sum in this turn, that comes first, and leaves room for
// those that it receives. They are given its lease and keep clear of it, since it is sent only after them.
func (l *lodging) pass(turn, size int, sum *task.Lease) (*task.Lease, []int32) {
	d, lo := l.demands[turn], l.floors[turn]
	hi, start := min(l.ceilings[turn+1], lo+l.widest), l.next
	if start < lo || start+size > hi || sum == nil && d.out > 0 && start-lo < d.in && start+size+d.in > hi {
		start = lo
	}
	if sum != nil && start < sum.Start+d.out && start+size > sum.Start {
		if start = sum.Start + d.out; start+size > hi {
			start = lo
		}
	}
	l.next = start + size
	return l.TakeAt(start, size)
}
