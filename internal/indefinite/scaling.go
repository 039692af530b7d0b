package indefinite

import (
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/arena"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/task"
)

const (
	// rowsPerTask of a pass over the matrix repay the waking of a thread.
	rowsPerTask = 16 << 10
	// maxSweeps is enough for any matrix, since each sweep halves the exponents that are left.
	maxSweeps = 14
)

// A scaling finds S such that the largest entry in each row of S A S is between 1/4 and 4, by Ruiz's iteration:
// each sweep divides a row and its column by the root of that entry. S holds powers of two, so it adds no rounding.
type scaling[T scalar.Number] struct {
	number[T]
	start, columns []int
	triangle       crs.Triangle
	threads        int

	scale   []float64
	largest []uint64 // in each row, as bits: they order as the sizes do, with NaN last
	values  []T      // of S A S
}

func (s *scaling[T]) init(p *crs.Pattern, triangle crs.Triangle, threads int) {
	n, _ := p.Dims()
	s.number, s.triangle, s.threads = newNumber[T](), triangle, threads
	s.start, s.columns = p.Arrays()
	s.scale, s.largest, s.values = make([]float64, n), make([]uint64, n), arena.Uninitialized[T](p.NNZ())
}

// span returns the entries of a row that count.
func (s *scaling[T]) span(i int) (lo, hi int) {
	lo, hi = s.start[i], s.start[i+1]
	for s.triangle == crs.Upper && lo < hi && s.columns[lo] < i {
		lo++
	}
	for s.triangle == crs.Lower && lo < hi && s.columns[hi-1] > i {
		hi--
	}
	return lo, hi
}

// equilibrate scales a matrix whose diagonal counts as at least the given size. It reports whether all is finite.
func (s *scaling[T]) equilibrate(values []T, diagonal float64) bool {
	for i := range s.scale {
		s.scale[i] = 1
	}
	return s.sweep(values, diagonal)
}

// rescale replaces an equilibration with the one nearest to the scaling of a [matching].
func (s *scaling[T]) rescale(values []T, goesOn func() bool) bool {
	for i, change := range s.match(goesOn) {
		s.scale[i] = s.power(math.Ilogb(s.scale[i]) + int(change))
	}
	return s.sweep(values, 0)
}

// power returns 2 to an exponent, as far as T holds it.
func (s *scaling[T]) power(exponent int) float64 {
	reach := 1000
	if s.single {
		reach = 126
	}
	return math.Float64frombits(uint64(min(max(exponent, -reach), reach)+exponentBias) << 52)
}

const exponentBias = 1023

func exponentOf(bits uint64) int { return int(bits>>52) - exponentBias }

func (s *scaling[T]) sweep(values []T, diagonal float64) (finite bool) {
	for range maxSweeps {
		s.measure(values, diagonal)
		settled, finite := s.adjust()
		if !finite {
			return false
		}
		if settled {
			break
		}
	}
	task.Chunks(s.threads, len(s.scale), rowsPerTask, func(_, first, end int) {
		for i := first; i < end; i++ {
			lo, hi := s.span(i)
			if s.single {
				scaleEntries(scalar.Parts[float32](s.values[lo:hi]), scalar.Parts[float32](values[lo:hi]), s.columns[lo:hi], s.scale, i)
			} else {
				scaleEntries(scalar.Parts[float64](s.values[lo:hi]), scalar.Parts[float64](values[lo:hi]), s.columns[lo:hi], s.scale, i)
			}
		}
	})
	return true
}

// measure finds the largest entry in each row of A S. A triangle adds to the rows of its columns too, so it takes one thread.
func (s *scaling[T]) measure(values []T, diagonal float64) {
	for i, scale := range s.scale {
		s.largest[i] = math.Float64bits(diagonal * scale)
	}
	threads := s.threads
	if s.triangle != 0 {
		threads = 1
	}
	task.Chunks(threads, len(s.scale), rowsPerTask, func(_, first, end int) {
		for i := first; i < end; i++ {
			if lo, hi := s.span(i); s.single {
				measureRow(s.largest, scalar.Parts[float32](values[lo:hi]), s.columns[lo:hi], s.scale, i, s.triangle != 0)
			} else {
				measureRow(s.largest, scalar.Parts[float64](values[lo:hi]), s.columns[lo:hi], s.scale, i, s.triangle != 0)
			}
		}
	})
}

// partShift is 1 if each column has two parts, and 0 if one.
func partShift(parts, columns int) uint {
	if parts > columns {
		return 1
	}
	return 0
}

func measureRow[R scalar.Real](largest []uint64, parts []R, columns []int, scale []float64, i int, mirror bool) {
	top, own, shift := largest[i], scale[i], partShift(len(parts), len(columns))
	for p, part := range parts {
		j, x := columns[p>>shift], math.Abs(float64(part))
		top = max(top, math.Float64bits(x*scale[j]))
		if mirror {
			largest[j] = max(largest[j], math.Float64bits(x*own))
		}
	}
	largest[i] = top
}

func scaleEntries[R scalar.Real](dst, parts []R, columns []int, scale []float64, i int) {
	own, shift := scale[i], partShift(len(parts), len(columns))
	for p, part := range parts {
		dst[p] = R(float64(part) * own * scale[columns[p>>shift]])
	}
}

// adjust takes a step. If it moves all rows by about the same factor, the next sweep would have nothing left to do.
func (s *scaling[T]) adjust() (settled, finite bool) {
	least, most := math.MaxInt32, math.MinInt32
	for i, bits := range s.largest {
		if exponentOf(bits) > exponentBias {
			return false, false
		}
		if bits == 0 {
			continue
		}
		old := exponentOf(math.Float64bits(s.scale[i]))
		s.scale[i] = s.power(old - (exponentOf(bits)+old+1)>>1)
		step := exponentOf(math.Float64bits(s.scale[i])) - old
		least, most = min(least, step), max(most, step)
	}
	return most < least || most-least <= 1, true
}
