package definite

import "github.com/tacho-solver/tacho/internal/engine"

// Limits returns those that the engine was made with.
func (e *Engine[T]) Limits() engine.Limits { return e.limits }

// CanFactor reports whether the engine has an analysis, and is not merely [Over] a factor.
func (e *Engine[T]) CanFactor() bool { return e.factorizer != nil }

// Become has e, and so all who hold it, go on as another engine, which must not be used again.
func (e *Engine[T]) Become(other *Engine[T]) {
	e.Solver.Close()
	*e = *other
}
