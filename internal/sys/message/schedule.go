package message

import (
	"cmp"
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Slot is a task of a graph that is a transfer.
type Slot struct {
	Task, Peer int32
	Send       bool
	// Turn orders the messages between two ranks. Both give a message the same turn, and list those of one turn in the
	// same order. No message may depend, on any rank, on one that comes later.
	Turn int
}

// A Schedule is the transfers of a graph. It starts those of each peer and direction in turn, whatever the order in
// which they become ready, so that sends and receives match.
type Schedule struct {
	slots  []Slot
	slotOf []int32 // of each task, or -1
}

// NewSchedule returns the schedule of a graph that has so many tasks.
func NewSchedule(tasks int, slots []Slot) *Schedule {
	s := &Schedule{slots: slices.Clone(slots), slotOf: slices.Repeat([]int32{-1}, tasks)}
	slices.SortStableFunc(s.slots, func(a, b Slot) int { return cmp.Or(cmp.Compare(a.lane(), b.lane()), cmp.Compare(a.Turn, b.Turn)) })
	for i, slot := range s.slots {
		s.slotOf[slot.Task] = int32(i)
	}
	return s
}

func (s Slot) lane() int32 {
	if s.Send {
		return 2*s.Peer + 1
	}
	return 2 * s.Peer
}

// A Body does the tasks of a graph, and has the memory of its transfers.
type Body interface {
	task.Body
	// Buffer is called as a transfer starts. One that is empty ends at once.
	Buffer(task int32) []byte
}

// Run runs the graph as [task.Graph.RunWithEvents] does.
func (s *Schedule) Run(ctx context.Context, l *Link, g *task.Graph, threads int, body Body) error {
	return g.RunWithEvents(ctx, threads, body, &events{s, l, body, make([]slotState, len(s.slots)), nil})
}

type slotState uint8

const (
	blocked slotState = iota
	ready
	started
)

type events struct {
	*Schedule
	link  *Link
	body  Body
	state []slotState
	empty []int32 // tasks that the next poll ends
}

func (e *events) Has(t int32) bool { return e.slotOf[t] >= 0 }

func (e *events) Start(t int32) {
	i := int(e.slotOf[t])
	for e.state[i] = ready; i < len(e.slots) && e.state[i] == ready; i++ {
		slot := e.slots[i]
		if i > 0 && e.slots[i-1].lane() == slot.lane() && e.state[i-1] != started {
			return
		}
		if data := e.body.Buffer(slot.Task); len(data) > 0 {
			e.link.start(Transfer{Peer: int(slot.Peer), Send: slot.Send, Data: data}, slot.Task)
		} else {
			e.empty = append(e.empty, slot.Task)
		}
		e.state[i] = started
	}
}

func (e *events) Poll(ended []int32, idle bool) ([]int32, error) {
	ended, e.empty = append(ended, e.empty...), e.empty[:0]
	return e.link.poll(ended, idle)
}
