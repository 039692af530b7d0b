package method

// The work of the phases before a factorization, as docs/model.md gives it.

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/lu"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
)

// The workspaces of an ordering, as measured.
const OrderingBytesPerRow, OrderingBytesPerEntry = 150, 30

// cachedRows miss no cache, however they are numbered.
const cachedRows = 4096

// visitsPerLoad come with each load whose address no prefetcher guesses: a vertex and its arcs.
const visitsPerLoad = 16

// visits is the effort of a routine on a graph. A greedy schedule adds between none and all of the span to the
// work's share of a thread, so it is charged half.
// A share of its loads miss the caches that the reference problems fit in.
func visits(routine string, e task.Effort, rows, entries, missing, freshBytes float64) engine.Effort {
	const bytesPerRow, bytesPerEntry = 32, 8
	footprint := bytesPerRow*rows + bytesPerEntry*entries
	return engine.Effort{
		{Routine: routine + " visits", Units: e.Span / 2, Size: rows},
		{Routine: routine + " visits", Units: e.Work - e.Span/2, Size: rows, Ways: 2 * e.Work / max(1, e.Span)},
		{Routine: tally.Gathered, Units: missing * e.Work / visitsPerLoad, Size: footprint, Ways: e.Work / max(1, e.Span)},
		{Routine: tally.Dependent, Units: missing * rows, Size: footprint, Ways: e.Work / max(1, e.Span)},
		{Routine: tally.Touched, Units: freshBytes, Ways: e.Work / max(1, e.Span)},
	}
}

type orderCounts struct {
	rows, entries int
	method        ordering.Method
	effort        task.Effort
	far           float64 // see [engine.FarShare]
}

// Work is the least that any ordering does: it streams the pattern, looks up a 4-byte label of the vertex at the far end
// of each entry, and writes the permutation.
func (c orderCounts) Work(engine.Phase, int) engine.Work {
	n, entries, routine := float64(c.rows), float64(c.entries), "column count"
	if c.method == ordering.ND || c.method == ordering.AMD {
		routine = c.method.String()
	}
	w := engine.Work{Count: perf.Work{Traffic: []perf.Traffic{{Read: 8 * (n + 1 + entries), Written: 8 * n}, {Random: entries, Footprint: 4 * n}}}}
	if c.effort.Work == 0 {
		return w
	}
	return w.With(visits(routine, c.effort, n, entries, 0.25+1.5*c.far, OrderingBytesPerRow*n+8*entries), 0)
}

// SymbolicWork counts the phase that made an analysis.
func SymbolicWork(a *symbolic.Analysis) engine.Work {
	return (*symbolicCounts)(a).Work(engine.Analyzing, 0)
}

type symbolicCounts symbolic.Analysis

func (c *symbolicCounts) Work(engine.Phase, int) engine.Work {
	a := (*symbolic.Analysis)(c)
	n, entries := float64(len(a.Tree().Perm)), float64(a.Entries().Len())
	written := 4*n + 8*entries + 4*float64(a.Tree().RelStart[a.Tree().Len()])
	return engine.Work{
		Count: perf.Work{Traffic: []perf.Traffic{{Read: 8 * (n + entries), Written: written}, {Random: entries, Footprint: 4 * n}}},
		Detail: func() engine.Detail {
			return engine.Detail{Effort: visits("symbolic", a.Effort(), n, entries, 1.5*engine.FarShare(a.Pattern()), 2*written)}
		},
	}
}

// LoadWork counts the reading of a saved factor.
func LoadWork(bytes float64) engine.Work {
	return engine.Arithmetic[float64](0, perf.Traffic{Read: bytes, Written: bytes}).
		With(engine.Effort{{Routine: "loaded bytes", Units: bytes, Ways: tally.Unlimited}, {Routine: tally.Touched, Units: bytes, Ways: tally.Unlimited}}, 0)
}

// Forecast returns what a method will do in each phase from the first factorization on, for a matrix in T and so many
// right-hand sides, if it need not pivot.
func Forecast[T crs.Scalar](a *symbolic.Analysis, m factor.Method, columns int) map[engine.Phase]engine.Effort {
	counts, shapes := engine.CountsOf[T](a), engine.ShapesOf(a.Tree())
	return map[engine.Phase]engine.Effort{
		engine.Factoring:   counts.FactorEffort(string(m), shapes, engine.Schedule{}, true),
		engine.Refactoring: counts.FactorEffort(string(m), shapes, engine.Schedule{}, false),
		engine.Solving:     counts.SolveEffort(string(m), shapes, engine.Schedule{}, columns),
	}
}

// generalCounts are those of LU's analysis: a matching and the blocks' orderings, and then their structure.
type generalCounts lu.Analysis

func (c *generalCounts) Work(phase engine.Phase, _ int) engine.Work {
	a := (*lu.Analysis)(c)
	rows, entries := len(a.Rows), a.Entries
	n, nnz := float64(rows), float64(entries)
	if phase == engine.Ordering {
		return orderCounts{rows, entries, a.Method, a.Effort, 0}.Work(phase, 0).With(engine.Effort{
			{Routine: "lu matched entries", Units: nnz + 4*n}, {Routine: "lu small rows", Units: float64(a.SmallRows), Ways: float64(len(a.Ends))},
			{Routine: tally.Touched, Units: 2*nnz + 60*n}}, 0)
	}
	effort := engine.Effort{{Routine: "lu slots", Units: nnz + 4*n}, {Routine: tally.Touched, Units: 4*nnz + 12*n}}
	for _, front := range a.Fronts() {
		effort = append(effort, SymbolicWork(front).Effort()...)
	}
	return engine.Work{Count: perf.Work{Traffic: []perf.Traffic{{Read: 8 * nnz, Written: 4 * (n + nnz)}, {Random: nnz, Footprint: 4 * n}}}}.With(effort, 0)
}
