package modify

import (
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A diagonal follows the entries of A's diagonal that have changed since the last factorization. The errors of a row of U'U
// are in proportion to the largest value that its entry has had, so one that falls far below that needs a new factorization.
type diagonal[T crs.Scalar] struct {
	levels map[int32]level
	before []level // of the entries of the latest change
}

type level struct{ now, peak float64 }

// follow takes a change, and reports whether reflections would keep the factor accurate and finite.
func (d *diagonal[T]) follow(l *ledger[T], w sparse[T], sign int8) (sound bool) {
	if d.before = d.before[:0]; d.levels == nil {
		d.levels = map[int32]level{}
	}
	index, values := w.entries()
	for p, i := range index {
		e, known := d.levels[i]
		if !known { // so no waiting column has this row
			e.now, _ = l.parts(l.Matrix.At(int(i), int(i)))
			e.peak = e.now
		}
		d.before = append(d.before, e)
		e.now += float64(sign) * l.squared(values[p])
		d.levels[i] = level{e.now, max(e.peak, e.now)}
	}
	ratio := swamping[T]()
	for _, i := range index {
		if e := d.levels[i]; math.Abs(e.now)*ratio < e.peak || !scalar.IsFinite(l.from(2*e.now, 0)) {
			return false
		}
	}
	return true
}

// revert takes back the latest change.
func (d *diagonal[T]) revert(w sparse[T]) {
	index, _ := w.entries()
	for p := len(d.before) - 1; p >= 0; p-- {
		d.levels[index[p]] = d.before[p]
	}
	d.before = d.before[:0]
}
