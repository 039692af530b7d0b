package schur

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
)

// CheckSet returns a [*factor.SetError] unless a set names rows of a matrix, each once.
func CheckSet(set []int, rows int) error {
	entryOf := make(map[int]int, len(set))
	for entry, row := range set {
		if earlier, repeated := entryOf[row]; repeated {
			return &factor.SetError{Entry: entry, Row: row, Earlier: earlier, Rows: rows}
		}
		if entryOf[row] = entry; row < 0 || row >= rows {
			return &factor.SetError{Entry: entry, Row: row, Earlier: -1, Rows: rows}
		}
	}
	return nil
}

// A Split parts a whole pattern into a set and the rest.
type Split struct {
	Rest      *crs.Pattern
	set, rows []int // of A
	place     []int // of each row: in the rest, or the complement of that in the set
	sources   []int // of the entries of the rest
	// The other entries, by where they lie.
	above, left, corner []entry
}

// An entry has the places of its row and its column, and that of its value in A.
type entry struct{ row, column, source int }

// NewSplit takes a set that has been checked.
func NewSplit(p *crs.Pattern, set []int) *Split {
	start, columns := p.Arrays()
	s := &Split{set: slices.Clone(set), place: make([]int, len(start)-1)}
	for k, i := range set {
		s.place[i] = ^k
	}
	ends, kept := []int{0}, []int(nil)
	for i, place := range s.place {
		if place >= 0 {
			s.place[i], s.rows = len(s.rows), append(s.rows, i)
		}
	}
	for i, row := range s.place {
		for source := start[i]; source < start[i+1]; source++ {
			switch column := s.place[columns[source]]; {
			case row >= 0 && column >= 0:
				kept, s.sources = append(kept, column), append(s.sources, source)
			case row >= 0:
				s.above = append(s.above, entry{row, ^column, source})
			case column >= 0:
				s.left = append(s.left, entry{^row, column, source})
			default:
				s.corner = append(s.corner, entry{^row, ^column, source})
			}
		}
		if row >= 0 {
			ends = append(ends, len(kept))
		}
	}
	s.Rest, _ = crs.NewPattern(len(s.rows), len(s.rows), ends, kept) // it is valid
	return s
}

// Gather appends the values of the rest.
func Gather[T crs.Scalar](s *Split, rest, values []T) []T {
	rest = slices.Grow(rest, len(s.sources))
	for _, source := range s.sources {
		rest = append(rest, values[source])
	}
	return rest
}

// Restrict returns the order of the rest in an order of all rows.
func (s *Split) Restrict(perm []int32) (rest []int) {
	rest = make([]int, 0, len(s.rows))
	for _, i := range perm {
		if s.place[i] >= 0 {
			rest = append(rest, s.place[i])
		}
	}
	return rest
}

// Renumber turns an error about the rest into one about the matrix.
func (s *Split) Renumber(err error) error {
	if e, ok := errors.AsType[*crs.NotFiniteError](err); ok {
		return &crs.NotFiniteError{Row: s.rows[e.Row], Col: s.rows[e.Col], Value: e.Value}
	}
	if e, ok := errors.AsType[*factor.SingularError](err); ok {
		return fmt.Errorf("without the set, %w", e)
	}
	return err
}
