package mixed

import "github.com/tacho-solver/tacho/internal/refine"

// Hold calls use with the factor in use and the matrix, and keeps both from being replaced meanwhile.
func (s *Solver[T, F]) Hold(use func(facts F, system refine.System[T]) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.system.Matrix == nil {
		return s.method.NotFactored
	}
	return use(s.facts, s.system)
}
