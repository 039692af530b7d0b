package refine

import (
	"github.com/tacho-solver/tacho/internal/sys/rounding"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// An Entry is a stored one, whose value has the number At.
type Entry struct{ Row, Col, At int }

// PlainlyPasses reports whether some entries give [System.Check] no cause to refuse the matrix. If they may, only it can tell.
func (s System[T]) PlainlyPasses(entries []Entry) bool {
	if !s.Hermitian && !s.ComplexSymmetric {
		return true
	}
	start, columns := s.Matrix.Pattern().Arrays()
	judge := rounding.Judge[T]{RowStart: start, Columns: columns, Values: s.Matrix.Values(), Conjugate: s.Hermitian && scalar.IsComplex[T]()}
	for _, e := range entries {
		if s.Triangle != 0 && e.Row != e.Col {
			continue
		}
		x, mirror := judge.Values[e.At], s.Mirror(s.Matrix.At(e.Col, e.Row))
		if !scalar.IsFinite(x) || x != mirror && !judge.PlainlyExplains(e.Row, e.Col, x, mirror) {
			return false
		}
	}
	return true
}
