package lu

// The work of LU's phases, in the terms of docs/model.md, where l counts L and U. The others are as for Cholesky.
//
//	          flops       R           W
//	symbolic              8a          4 (n + a), and G = a with F = 4n
//	solve     k (2l - n)  s (l + nk)  snk, with F = s (l + 2nk)

import (
	"slices"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/perf"
)

// Fronts returns the analyses of the frontal blocks.
func (a *Analysis) Fronts() (fronts []*symbolic.Analysis) {
	for _, f := range a.fronts {
		fronts = append(fronts, f.Analysis)
	}
	return fronts
}

func (e *Engine[T]) arithmetic(phase engine.Phase, columns int) engine.Work {
	c, size := e.counts, float64(scalar.Size[T]())
	stored, block := float64(c.nnz)*size, float64(c.rows)*float64(columns)*size
	if phase == engine.Solving {
		return engine.Arithmetic[T](float64(2*c.nnz-int64(c.rows))*float64(columns), perf.Traffic{Read: stored + block, Written: block, Footprint: stored + 2*block})
	}
	return engine.Arithmetic[T](c.flops, perf.Traffic{Read: float64(c.entries) * size, Written: stored})
}

// Work is that of an [engine.Counter]. It is settled at once, since a refactorization rewrites the fronts.
func (e *Engine[T]) Work(phase engine.Phase, columns int) engine.Work {
	w := e.arithmetic(phase, columns)
	switch {
	case e.Store == nil:
		return w
	case phase == engine.Solving:
		return w.With(e.solveEffort(columns), 0)
	}
	return w.With(e.factorEffort(phase == engine.Factoring), 0)
}

// factorEffort counts each side of a front as an LDL' on its tree, whose routines it runs.
func (e *Engine[T]) factorEffort(first bool) engine.Effort {
	if e.analysis == nil {
		return nil
	}
	name, sides, ways, rows := "circuit", string(factor.LDL), float64(len(e.analysis.Parts)-len(e.fronts)), float64(e.counts.rows)
	if !first && !e.searched {
		name, sides, ways = name+" replay", sides+" replay", e.factorizer.ReplayWays()
	}
	var effort engine.Effort
	for _, f := range e.fronts {
		if rows -= float64(len(f.rowScale)); f.Factor != nil {
			counts := engine.Counts[T]{Rows: len(f.rowScale), Entries: len(f.Analysis.Entries().List) / 2}
			effort = append(effort, counts.FactorEffort(sides, engine.ShapesOf(f.Factor.Tree), engine.Schedule{Tasks: f.Tasks(), Threads: e.threads}, first).Times(2)...)
		}
	}
	steps, stepBytes := float64(e.Store.Len()), float64(8+scalar.Size[T]())
	effort = append(effort, tally.Count{Routine: name + " entries", Units: steps + 2*rows, Ways: ways},
		tally.Count{Routine: name + " flops", Units: engine.Arithmetic[T](e.circuitFlops, perf.Traffic{}).Count.Flops, Ways: ways},
		tally.Count{Routine: tally.Gathered, Units: 3 * rows, Size: stepBytes * float64(e.counts.entries), Ways: ways})
	if first {
		effort = append(effort, tally.Count{Routine: tally.Touched, Units: stepBytes * (steps + 5*rows), Ways: ways})
	}
	return effort
}

func (e *Engine[T]) solveEffort(columns int) engine.Effort {
	rows, steps, vectors, size := float64(e.counts.rows), float64(e.Store.Len()), float64(columns), float64(scalar.Size[T]())
	name, ways := "listed steps", 1.0
	if columns > 1 {
		name, ways = "block listed steps", vectors/8
	}
	effort := engine.Effort{{Routine: name, Units: vectors * (steps + 3*rows), Ways: ways},
		{Routine: tally.Gathered, Units: 2 * rows, Size: 2 * size * rows * vectors, Ways: tally.Unlimited},
		{Routine: tally.Streamed, Units: (8 + size) * steps, Size: (8 + size) * steps}}
	for _, f := range e.Store.Fronts {
		if u := f.Upper; u != nil {
			effort = slices.Concat(effort, engine.Counts[T]{Rows: len(u.Perm)}.SolveEffort(string(factor.Cholesky), engine.ShapesOf(u.Tree), engine.Schedule{Tasks: u.SolveGraph(), Threads: e.threads}, columns))
		}
	}
	return effort
}
