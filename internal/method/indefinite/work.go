package indefinite

import (
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Work is that of an [engine.Engine], on the fronts as pivoting has left them. It is settled at once, since a
// refactorization rewrites those.
func (e *Engine[T]) Work(phase engine.Phase, columns int) engine.Work {
	f, name, schedule := e.factorizer, string(factor.LDL), engine.Schedule{Threads: task.Threads(0)}
	var more engine.Effort
	if f != nil {
		schedule = engine.Schedule{Tasks: f.Tasks(), Threads: f.Threads}
		if phase == engine.Refactoring && !f.Anew {
			name += " replay"
		}
		if phase != engine.Solving && f.matched {
			more = engine.Effort{{Routine: "matched entries", Units: float64(2*e.Entries + 4*e.Rows)}}
		}
	}
	return e.WorkBy(name, schedule, phase, columns).With(more, 0).Settled()
}
