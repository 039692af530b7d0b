package definite

import (
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Tasks returns the graph of a factorization, or nil for no factorizer.
func (f *Factorizer[T]) Tasks() *task.Graph {
	if f == nil {
		return nil
	}
	return &f.plan.Graph
}

// Work is that of an [engine.Engine].
func (e *Engine[T]) Work(phase engine.Phase, columns int) engine.Work {
	return e.WorkBy(string(factor.Cholesky), engine.Schedule{Tasks: e.factorizer.Tasks(), Threads: e.limits.Threads}, phase, columns)
}
