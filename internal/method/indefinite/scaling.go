package indefinite

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// rowsPerTask of a pass over the matrix repay the waking of a thread.
	rowsPerTask = 16 << 10
	// mirroringThreads repay the atomics that it takes to share a triangle.
	mirroringThreads = 4
	// maxSweeps is enough for any matrix, since each sweep halves the exponents that are left.
	maxSweeps = 14
	// unevenBits between the factors of two rows mark a matrix as badly scaled. Ordinary ones reach about 16,
	// but in single precision fewer can already cost every digit.
	unevenBits, unevenSingleBits = 20, 12
	// strongDiagonal entries of S A S leave another scaling no more to gain than their reciprocal.
	strongDiagonal = 1.0 / 128
)

// A scaling finds S such that the largest entry in each row of S A S is between 1/4 and 4, by Ruiz's iteration:
// each sweep divides a row and its column by the root of that entry. S holds powers of two, so it adds no rounding.
type scaling[T scalar.Number] struct {
	frontal.Number[T]
	start, columns []int
	shares         Shares[T] // if not nil, they take the place of those two, of the values and of the powers
	triangle       crs.Triangle
	threads        int
	shift          float64 // the diagonal counts as at least this

	scale   []float64
	largest []uint64 // in each row, as bits: they order as the sizes do, with NaN last
	powers  []int16  // the exponent by which S A S differs from each entry of A
	moved   bool     // they have been applied since the last attempt
}

func (s *scaling[T]) init(n int, p *crs.Pattern, triangle crs.Triangle, threads int, shift float64) {
	s.Number, s.triangle, s.threads, s.shift = frontal.NewNumber[T](), triangle, threads, shift
	s.start, s.columns = p.Arrays()
	s.scale, s.largest, s.powers = make([]float64, n), make([]uint64, n), make([]int16, p.NNZ())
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

// shifted stands for the number of the shift's entry.
const shifted = -1

// eachEntry visits those of the whole matrix, with the numbers of their values. A shift counts as one more on the diagonal.
func (s *scaling[T]) eachEntry(visit func(i, j, p int)) {
	for i := range len(s.start) - 1 {
		if s.shift > 0 {
			visit(i, i, shifted)
		}
		for p, hi := s.span(i); p < hi; p++ {
			j := s.columns[p]
			if visit(i, j, p); s.triangle != 0 && i != j {
				visit(j, i, p)
			}
		}
	}
}

// multiply sets y = |S A S| z, for any S.
func (s *scaling[T]) multiply(values []T, y, scale, z []float64) error {
	if s.shares != nil {
		for i := range y {
			y[i] = s.shift * scale[i] * scale[i] * z[i]
		}
		return s.shares.Each(refine.ScaledProduct, func(p refine.Piece[T]) { addProduct(p, y, scale, z) })
	}
	clear(y)
	s.eachEntry(func(i, j, p int) {
		size := s.shift
		if p != shifted {
			size = s.FromBits(s.Bits(values[p]))
		}
		if size > 0 {
			y[i] += size * scale[i] * scale[j] * z[j]
		}
	})
	return nil
}

// equilibrate scales a matrix, from a start that may be nil, and reports whether all is finite.
func (s *scaling[T]) equilibrate(values []T, start []float64) bool {
	for i := range s.scale {
		if s.scale[i] = 1; start != nil {
			s.scale[i] = s.power(exponentOf(math.Float64bits(start[i])))
		}
	}
	return s.sweep(values)
}

// move adds a change to the exponent of each row's factor, and equilibrates from there.
func (s *scaling[T]) move(values []T, change func(i int) int) bool {
	for i := range s.scale {
		s.scale[i] = s.power(s.exponent(i) + change(i))
	}
	return s.sweep(values)
}

func (s *scaling[T]) exponent(i int) int { return exponentOf(math.Float64bits(s.scale[i])) }

// spread returns the bits between the least and the largest factor by which the scaling has left its start.
func (s *scaling[T]) spread(start []float64) int {
	least, most := exponentBias, -exponentBias
	for i := range s.scale {
		e := s.exponent(i)
		if start != nil {
			e -= exponentOf(math.Float64bits(start[i]))
		}
		least, most = min(least, e), max(most, e)
	}
	return most - least
}

func (s *scaling[T]) hasStrongDiagonal(values []T) bool {
	for i, scale := range s.scale {
		var entry T
		if s.shares != nil {
			entry = s.shares.Diagonal()[i]
		} else if p, found := slices.BinarySearch(s.columns[s.start[i]:s.start[i+1]], i); found {
			entry = values[s.start[i]+p]
		}
		if _, modulus := s.OnDiagonal(entry); max(s.shift, modulus)*scale*scale < strongDiagonal {
			return false
		}
	}
	return true
}

// power returns 2 to an exponent, as far as T holds it.
func (s *scaling[T]) power(exponent int) float64 {
	reach := 1000
	if s.Single {
		reach = 126
	}
	return frontal.TwoTo(min(max(exponent, -reach), reach))
}

const exponentBias = 1023

func exponentOf(bits uint64) int { return int(bits>>52) - exponentBias }

func (s *scaling[T]) sweep(values []T) (finite bool) {
	for range maxSweeps {
		s.measure(values)
		settled, finite := s.adjust()
		if !finite {
			return false
		}
		if settled {
			break
		}
	}
	s.apply()
	return true
}

// apply makes the entries follow the scaling.
func (s *scaling[T]) apply() {
	if s.moved = true; s.shares != nil {
		return
	}
	if s.threads == 1 {
		s.applyRows(0, 0, len(s.scale))
	} else {
		task.Chunks(s.threads, len(s.scale), rowsPerTask, s.applyRows)
	}
}

func (s *scaling[T]) applyRows(_, first, end int) {
	for i := first; i < end; i++ {
		powers, own := s.powers[s.start[i]:s.start[i+1]], s.exponent(i)
		for p, j := range s.columns[s.start[i]:][:len(powers)] {
			powers[p] = int16(own + s.exponent(j))
		}
	}
}

// measure finds the largest entry in each row of A S. A triangle adds to the rows of its columns too.
func (s *scaling[T]) measure(values []T) {
	for i, scale := range s.scale {
		s.largest[i] = math.Float64bits(s.shift * scale)
	}
	switch {
	case s.shares != nil:
		_ = s.shares.Each(refine.LargestEntries, func(p refine.Piece[T]) { raiseLargest(p, s.largest, s.scale) }) // an attempt meets the error again
	case s.triangle != 0 && s.threads >= mirroringThreads:
		task.Chunks(s.threads, len(s.scale), rowsPerTask, func(_, first, end int) { s.measureTogether(values, first, end) })
	case s.threads == 1 || s.triangle != 0:
		s.measureRows(values, 0, len(s.scale))
	default:
		task.Chunks(s.threads, len(s.scale), rowsPerTask, func(_, first, end int) { s.measureRows(values, first, end) })
	}
}

func (s *scaling[T]) measureRows(values []T, first, end int) {
	for i := first; i < end; i++ {
		if lo, hi := s.span(i); s.Single {
			measureRow(s.largest, scalar.Parts[float32](values[lo:hi]), s.columns[lo:hi], s.scale, i, s.triangle != 0)
		} else {
			measureRow(s.largest, scalar.Parts[float64](values[lo:hi]), s.columns[lo:hi], s.scale, i, s.triangle != 0)
		}
	}
}

// measureTogether is measureRows for a triangle that other threads are measuring too.
func (s *scaling[T]) measureTogether(values []T, first, end int) {
	for i := first; i < end; i++ {
		var top uint64
		for p, hi := s.span(i); p < hi; p++ {
			j, size := s.columns[p], s.FromBits(s.Bits(values[p]))
			top = max(top, math.Float64bits(size*s.scale[j]))
			raise(&s.largest[j], math.Float64bits(size*s.scale[i]))
		}
		raise(&s.largest[i], top)
	}
}

func raise(most *uint64, x uint64) {
	for old := atomic.LoadUint64(most); old < x && !atomic.CompareAndSwapUint64(most, old, x); {
		old = atomic.LoadUint64(most)
	}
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
		old := s.exponent(i)
		s.scale[i] = s.power(old - (exponentOf(bits)+old+1)>>1)
		step := s.exponent(i) - old
		least, most = min(least, step), max(most, step)
	}
	return most < least || most-least <= 1, true
}

// Equilibrate returns S for a finite matrix.
func Equilibrate[T scalar.Number](a refine.System[T], threads int) []float64 {
	var s scaling[T]
	n, _ := a.Dims()
	s.init(n, a.Matrix.Pattern(), a.Triangle, threads, 0)
	s.equilibrate(a.Matrix.Values(), nil)
	return s.scale
}
