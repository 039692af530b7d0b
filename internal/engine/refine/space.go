package refine

import (
	"sync"

	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Space holds the memory that judging one solution takes, which costs more to touch first than to use. Of calls that
// run side by side, one gets it.
type Space struct {
	mu      sync.Mutex
	numbers *[]float64 // the released factors are comparable
}

// take returns memory for a block of T, and for so many float64. Release ends the loan.
func take[T scalar.Number](s *Space, rows, columns, count int) (block []T, reals []float64, lent *Space) {
	first := (rows*columns*scalar.Size[T]() + 7) / 8
	if size := first + count; s == nil || columns > 1 || !s.mu.TryLock() {
		reals = memory.Uninitialized[float64](size)
	} else {
		if s.numbers == nil || len(*s.numbers) < size {
			s.numbers = new(memory.Uninitialized[float64](size))
		}
		reals, lent = *s.numbers, s
	}
	return vectors.Reinterpret[T](vectors.Vector(reals)).Data[:rows*columns], reals[first:][:count], lent
}

func (s *Space) release() {
	if s != nil {
		s.mu.Unlock()
	}
}
