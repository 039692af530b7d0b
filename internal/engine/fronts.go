package engine

// The work on an assembly tree, by the shapes of its fronts. Every supernodal method has it, under its own name.

import (
	"math"
	"math/bits"

	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

const (
	// Products of under deepPivots are shallow: they are bound by the update that they write.
	shallowPivots, deepPivots = 16, 64
	// tileColumns of a front in the top are about one task, and threadCycles about repay the waking of a thread.
	tileColumns, threadCycles = 192, 1.5e6
	// threadEntries do that in a solve. Its right-hand sides come in vectors of about vectorBytes, up to blockColumns at once.
	threadEntries, vectorBytes, blockColumns = 150_000, 64, 48
)

// Shapes sum up the fronts of a tree, with the zeros that they store.
type Shapes struct {
	fronts, rows, stored, updates float64
	flops                         [2]float64 // shallow and deep
	cycles, span                  float64
	// byWidth has the fronts by the logarithm of their columns.
	byWidth [32]struct{ flops, stored, updates float64 }
}

// ShapesOf takes one pass over a tree or an outline.
func ShapesOf(t *symbolic.Tree) *Shapes {
	s, path := new(Shapes), make([]float64, t.Len()+1) // the cycles before each front can start
	for _, u := range t.Units {
		var cycles float64
		for f := u.Lo; f < u.Hi; f++ {
			k, m := t.Size(f)
			own := s.addFront(k, m)
			if cycles += own; u.Top {
				cycles = path[f+1] + own/math.Ceil(float64(k+m)*float64(k+m)/tileColumns/tileColumns/2)
			}
			path[t.Parent[f]+1] = max(path[t.Parent[f]+1], cycles)
		}
	}
	s.span = max(1, path[0])
	return s
}

// addFront returns the front's cycles.
func (s *Shapes) addFront(k, m int) float64 {
	flops, stored, update := symbolic.FrontFlops(k, m), float64(symbolic.FrontEntries(k, m)), float64(m)*float64(m+1)/2
	cycles := symbolic.FrontCycles(k, m)
	s.fronts, s.rows, s.stored, s.updates, s.cycles = s.fronts+1, s.rows+float64(k+m), s.stored+stored, s.updates+update, s.cycles+cycles
	s.flops[min(1, k/deepPivots)] += flops
	w := &s.byWidth[bits.Len(uint(k+m))]
	w.flops, w.stored, w.updates = w.flops+flops, w.stored+stored, w.updates+update
	return cycles
}

// A Schedule is the tasks of a phase, and the threads that run them. It may lack the tasks.
type Schedule struct {
	Tasks   *task.Graph
	Threads int
}

// ways returns the simulated speed-up or, without tasks, a guess.
func (s Schedule) ways(guess float64) float64 {
	if s.Tasks == nil || s.Tasks.Work() == 0 {
		return guess
	}
	return s.Tasks.Work() / s.Tasks.Simulate(max(1, s.Threads))
}

// scales returns the size of T and the time of its multiply-add, both over those of a double.
func (Counts[T]) scales() (size, flop float64) {
	if size = float64(scalar.Size[T]()) / 8; scalar.IsComplex[T]() {
		return size, 2 * size
	}
	return size, size
}

// FactorEffort is that of one factorization by the named routines. The first also plans, and touches the factor's pages.
func (c Counts[T]) FactorEffort(name string, s *Shapes, schedule Schedule, first bool) Effort {
	size, flop := c.scales()
	ways, bytes := min(schedule.ways(s.cycles/s.span), 1+math.Floor(s.cycles/threadCycles)), 8*size*s.stored
	e := Effort{
		{Routine: name + " calls", Units: 1, Ways: 1},
		{Routine: name + " fronts", Units: s.fronts, Ways: ways},
		{Routine: name + " matrix entries", Units: float64(c.Entries), Ways: ways},
		{Routine: name + " front entries", Units: size * (s.updates + s.stored), Ways: ways},
		{Routine: name + " flops", Units: flop * s.flops[0], Size: shallowPivots, Ways: ways},
		{Routine: name + " flops", Units: flop * s.flops[1], Size: symbolic.MaxPanel, Ways: ways},
		{Routine: tally.Gathered, Units: float64(c.Rows), Size: 8 * size * float64(c.Entries), Ways: ways},
		{Routine: tally.Streamed, Units: 2 * bytes, Size: bytes},
	}
	if first {
		e = append(e, tally.Count{Routine: name + " plans", Units: 1, Ways: 1}, tally.Count{Routine: name + " planned rows", Units: s.rows, Ways: 1},
			tally.Count{Routine: tally.Touched, Units: bytes, Ways: ways})
	}
	return e
}

// SolveEffort is that of a forward and a backward sweep. One right-hand side has other routines than several.
func (c Counts[T]) SolveEffort(method string, s *Shapes, schedule Schedule, columns int) Effort {
	size, flop := c.scales()
	name, passes, vectors, bytes := method+" solve", 1.0, 1.0, 8*size*s.stored
	if columns > 1 {
		name, passes, vectors = "block solve", math.Ceil(float64(columns)/blockColumns), math.Ceil(8*size*float64(columns)/vectorBytes)
		flop /= size
	} else {
		flop = size
	}
	ways := min(schedule.ways(s.cycles/s.span), 1+math.Floor(s.stored*float64(columns+3)/4/threadEntries))
	return Effort{
		{Routine: name + " calls", Units: 1, Ways: 1},
		{Routine: name + " fronts", Units: passes * s.fronts, Ways: ways},
		{Routine: name + " rows", Units: vectors * (s.rows + float64(c.Rows)), Ways: ways},
		{Routine: name + " entries", Units: vectors * flop * s.stored, Ways: ways},
		{Routine: tally.Gathered, Units: 2 * vectors * float64(c.Rows), Size: 16 * size * float64(c.Rows) * float64(columns), Ways: ways},
		{Routine: tally.Streamed, Units: 2 * passes * bytes, Size: bytes},
	}
}

// parts cuts the work of a factorization by the width of its fronts, so that each is bounded by what limits it. A front
// writes its rows of the factor, and its update is written and read once, in whatever cache holds it. Stored zeros are
// taken off in proportion.
func (s *Shapes) parts(whole perf.Work, entryBytes float64) (parts []perf.Work) {
	t := whole.Traffic[0]
	for log, w := range s.byWidth {
		if w.stored > 0 {
			share, update := w.stored/s.stored, w.updates*t.Written/s.stored
			parts = append(parts, perf.Work{Flops: whole.Flops * w.flops / (s.flops[0] + s.flops[1]), Single: whole.Single, Traffic: []perf.Traffic{
				{Read: share * t.Read, Written: share * t.Written, Footprint: t.Read + t.Written},
				{Read: update, Written: update, Footprint: entryBytes * math.Ldexp(1, 2*log-3)}}})
		}
	}
	return parts
}

// WorkOn is [Counts.Work] for the named routines on the fronts of a tree.
func (c Counts[T]) WorkOn(name string, t *symbolic.Tree, schedule Schedule, phase Phase, columns int) Work {
	w := c.Work(phase, columns)
	whole := w.Count
	w.Detail = func() Detail {
		s := ShapesOf(t)
		if phase == Solving {
			return Detail{Effort: c.SolveEffort(name, s, schedule, columns)}
		}
		return Detail{Effort: c.FactorEffort(name, s, schedule, phase == Factoring), Parts: s.parts(whole, float64(scalar.Size[T]()))}
	}
	return w
}

// WorkBy is the Work of an [Engine] whose factorization has the named routines and that schedule.
func (s *Supernodal[T]) WorkBy(name string, schedule Schedule, phase Phase, columns int) Work {
	tree := s.Analyzed
	if phase == Solving {
		schedule.Tasks = nil
	}
	if s.Solver != nil {
		if tree = s.Solver.Tree; phase == Solving {
			schedule.Tasks = s.Solver.SolveGraph()
		}
	}
	if tree == nil {
		return s.Work(phase, columns)
	}
	return s.WorkOn(name, tree, schedule, phase, columns)
}
