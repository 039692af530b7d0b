package sparseblock

import (
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Sweeps says which systems a solve goes through.
type Sweeps int

// The sweeps. Both is Forward, then Backward.
const (
	Forward  Sweeps = 1 << iota // U' x = b
	Backward                    // U x = b
	Both     = Forward | Backward
)

// A step is the work of one block on one panel. Backward, it is that of a whole block row.
type step struct {
	sweep             Sweeps
	panel, row, block int32
}

// A schedule is the task graph of a solve. Its edges come from the blocks that are not empty, so it is right
// for any cuts, and parallel for those of a dissection.
type schedule struct {
	graph task.Graph
	steps []step
}

func newSchedule(l *Layout, sweeps Sweeps, panels, threads int) *schedule {
	s := new(schedule)
	for panel := range int32(panels) {
		// The updates of a block of x form a chain, in the order of the serial solve.
		lastWriter := graph.Filled(nil, len(l.Rows), task.None)
		if sweeps&Forward != 0 {
			s.addForward(l, panel, lastWriter)
		}
		if sweeps&Backward != 0 {
			s.addBackward(l, panel, lastWriter)
		}
	}
	s.graph.Finish()
	s.graph.CriticalPathFirst(threads)
	return s
}

func (s *schedule) add(step step, entries int, after ...int32) int32 {
	s.steps = append(s.steps, step)
	return s.graph.Add(float64(entries), after...)
}

func (s *schedule) addForward(l *Layout, panel int32, lastWriter []int32) {
	for row, blocks := range l.Rows {
		solved := task.None
		for b, block := range blocks {
			lastWriter[block.Column] = s.add(step{Forward, panel, int32(row), int32(b)}, block.Entries, solved, lastWriter[block.Column])
			solved = lastWriter[row]
		}
	}
}

func (s *schedule) addBackward(l *Layout, panel int32, lastWriter []int32) {
	var after []int32
	for row := len(l.Rows) - 1; row >= 0; row-- {
		after = after[:0]
		for _, block := range l.Rows[row] {
			after = append(after, lastWriter[block.Column])
		}
		lastWriter[row] = s.add(step{Backward, panel, int32(row), 0}, l.RowEntries(row), after...)
	}
}
