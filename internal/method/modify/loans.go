package modify

import (
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// loans count, by a hash, the columns that have been added to a definite matrix. Taking any of them back leaves it so,
// and such a downdate needs no trial. Any other downdate may have spent them, and ends all loans.
type loans[T crs.Scalar] map[uint64]int

func hashOf[T crs.Scalar](w sparse[T], c int) (h uint64) {
	index, values := w.column(c)
	for p, i := range index {
		z := scalar.Complex(values[p])
		for _, word := range [...]uint64{uint64(i) + 1, math.Float64bits(real(z)), math.Float64bits(imag(z))} {
			h = (h ^ word) * 0x9e3779b97f4a7c15
			h ^= h >> 32
		}
	}
	return h
}

// add counts the columns of W so many times, and reports whether none is then overdrawn.
func (l loans[T]) add(w sparse[T], times int) (covered bool) {
	covered = true
	for c := range w.Len() {
		h := hashOf(w, c)
		if l[h] += times; l[h] == 0 {
			delete(l, h)
		}
		covered = covered && l[h] >= 0
	}
	return covered
}

// cover reports whether a downdate by W only takes loans back.
func (l loans[T]) cover(w sparse[T]) bool {
	defer l.add(w, 1)
	return l.add(w, -1)
}

// enter follows a change that has succeeded, and added no rows.
func (l loans[T]) enter(w sparse[T], sign int8) {
	if !l.add(w, int(sign)) {
		clear(l)
	}
}
