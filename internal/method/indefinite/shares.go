package indefinite

// The scaling of a matrix that is in shares. S is whole here, and each rank takes the passes over its own entries.

import (
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Shares offer those passes. The back end that has them scales the entries by itself.
type Shares[T scalar.Number] interface {
	refine.Shares[T]
	// Measure raises each of largest to that of any rank's [Largest].
	Measure(largest []uint64, scale []float64)
	// KeepExponents has each rank keep its [Exponents], and HasDrifted asks whether any [Drifts] from them.
	KeepExponents()
	HasDrifted() bool
}

// Largest returns the largest entry in each row of A S, as bits.
func Largest[T scalar.Number](a refine.System[T], scale []float64, threads int) []uint64 {
	s := scaling[T]{Number: frontal.NewNumber[T](), triangle: a.Triangle, threads: threads, scale: scale, largest: make([]uint64, len(scale))}
	s.start, s.columns = a.Matrix.Pattern().Arrays()
	s.measure(a.Matrix.Values())
	return s.largest
}

// whole returns the scaling with the pattern, and the values, which it gathers if they are in shares.
func (s *scaling[T]) whole(values []T) (*scaling[T], []T, error) {
	if s.shares == nil {
		return s, values, nil
	}
	m, err := s.shares.Gather()
	if err != nil {
		return nil, nil, err
	}
	whole := *s
	whole.start, whole.columns = m.Pattern().Arrays()
	return &whole, m.Values(), nil
}
