package frontal

import (
	"math"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Negligible is the size under which a whole remaining column makes the matrix singular.
const Negligible = 1e-20

// eliminate takes the front's pivots: those of the last factorization as far as they pass, and then what a search finds.
func (w *worker[T]) eliminate() (err error) {
	f, passed := &w.front, false
	for _, side := range w.sides {
		side.front.next, side.front.closed = 0, 0
		side.openPanel()
	}
	w.note(moveFront, f.summed)
	if w.run.replays {
		passed, err = w.replay()
	}
	if err == nil && !passed {
		err = w.search()
	}
	switch {
	case err != nil:
		return err
	case f.later == 0 && f.next < f.summed && w.run.Form == General:
		return w.countZeroRows()
	case f.later == 0 && f.next < f.summed: // the largest entry off the diagonal of a finite matrix always yields a pivot
		return ErrOverflow
	case f.next > f.start || f.closed == 0:
		return w.closePanel()
	}
	return nil
}

// takeAlone makes a pivot of the next row, if it passes or is negligible. Otherwise it is left updated in the first saved row.
func (w *worker[T]) takeAlone() bool {
	f, p := &w.front, w.front.next
	row := w.updatedRow(0)
	d, modulus := w.OnDiagonal(row[p])
	switch others := w.Largest(row[p+1:]); {
	case modulus < Negligible && others < Negligible:
		clear(row[p:])
		w.setPivot(p, 0, 0)
		f.unit.outcome.Zeros++
	case w.isPivot(modulus, others):
		w.setPivot(p, d, w.invert(d))
	default:
		return false
	}
	w.acceptSaved(1)
	return true
}

// takePair makes a pivot of the next row and a partner, if they pass.
func (w *worker[T]) takePair(partner int) bool {
	f, p := &w.front, w.front.next
	if partner > p+1 {
		w.swap(p+1, partner, p, f.width)
	}
	first, second := w.updatedRow(0), w.updatedRow(1)
	d := w.pairOf(first[p], first[p+1], second[p+1])
	inverse, ok := w.invertPair(d, w.Largest(first[p+2:]), w.Largest(second[p+2:]))
	if ok {
		w.setPair(p, d, inverse)
		w.acceptSaved(2)
	} else if partner > p+1 {
		w.swap(p+1, partner, p, f.width)
	}
	return ok
}

// updatedRow sets saved row i to the i-th after the open panel, less that panel's update.
func (w *worker[T]) updatedRow(i int) []T {
	f := &w.front
	row := f.saved[i*f.stride:][:f.width]
	if copy(row[f.next:], f.row(f.next + i)[f.next:]); f.next > f.start {
		w.subtractPanel(row, f.next+i, 1, f.width)
	}
	return row
}

// acceptSaved adds a pivot of the given order, whose rows are the first saved ones, to the open panel.
func (w *worker[T]) acceptSaved(order int) {
	f, p := &w.front, w.front.next
	for i := range order {
		copy(f.row(p + i)[p:f.width], f.saved[i*f.stride+p:])
	}
	j := p &^ (w.Lanes - 1)
	w.divide(w.ByRows(f.factorRow(p)[j:], f.uStride), p, p+order, j, min(f.width, f.uStride))
	f.setIdentity(p, order)
	w.accept(p + order)
}

// isPivot tests the modulus of a diagonal entry against the largest of the others in its row.
func (w *worker[T]) isPivot(modulus, others float64) bool {
	return modulus >= w.run.Threshold*others && modulus <= math.MaxFloat64
}

// A pair is the matrix [a b; b' c].
type pair[T scalar.Number] struct{ a, b, c T }

func (w *worker[T]) pairOf(a, b, c T) pair[T] {
	a, _ = w.OnDiagonal(a)
	c, _ = w.OnDiagonal(c)
	return pair[T]{a, b, c}
}

// invertPair tests a 2 x 2 pivot against the largest of the other entries in its two rows.
// Everything is relative to the coupling, so nothing overflows.
func (w *worker[T]) invertPair(d pair[T], first, second float64) (inverse pair[T], ok bool) {
	coupling := math.Abs(w.Re(d.b))
	if w.Complex {
		coupling = scalar.Abs(d.b)
	}
	// The determinant must not be left by cancellation.
	passes := func(a, c, det float64) bool {
		limit := det * coupling / w.run.Threshold
		return coupling >= Negligible && 2*det >= max(1, a*c) && limit <= math.MaxFloat64 && c*first+second <= limit && first+a*second <= limit
	}
	if w.Unconjugated {
		a, c := d.a/d.b, d.c/d.b
		r := 1 / ((a*c - 1) * d.b)
		return pair[T]{c * r, -r, a * r}, passes(scalar.Abs(a), scalar.Abs(c), scalar.Abs(a*c-1))
	}
	a, c := w.Re(d.a)/coupling, w.Re(d.c)/coupling
	det := a*c - 1
	if !passes(math.Abs(a), math.Abs(c), math.Abs(det)) {
		return inverse, false
	}
	r := 1 / (det * coupling)
	return pair[T]{w.FromReal(c * r), d.b * w.FromReal(1/coupling) * w.FromReal(-r), w.FromReal(a * r)}, true
}

func (w *worker[T]) setPivot(p int, d, inverse T) {
	f := &w.front
	f.d[p-f.start], f.inverse[p-f.start] = kernel.Weight[T]{Own: d}, kernel.Weight[T]{Own: inverse}
	f.factorRow(p)[p] = 1
}

func (w *worker[T]) setPair(p int, d, inverse pair[T]) {
	f := &w.front
	w.setWeights(f.d[p-f.start:], d)
	w.setWeights(f.inverse[p-f.start:], inverse)
	f.setIdentity(p, 2)
}

func (w *worker[T]) setWeights(rows []kernel.Weight[T], p pair[T]) {
	rows[0], rows[1] = kernel.Weight[T]{Own: p.a, Other: p.b, Step: 1}, kernel.Weight[T]{Own: p.c, Other: w.mirror(p.b), Step: -1}
}

// setIdentity sets the diagonal block of U for a pivot.
func (f *front[T]) setIdentity(p, order int) {
	if f.factorRow(p)[p] = 1; order == 2 {
		f.factorRow(p)[p+1], f.factorRow(p + 1)[p+1] = 0, 1
	}
}

// accept adds the rows before end to the open panel.
func (w *worker[T]) accept(end int) {
	f := &w.front
	weights, inverse, coupling := f.inverse[f.next-f.start:], w.run.byLabel.Inverse, w.run.byLabel.Coupling
	for i, label := range f.labels[f.next:end] {
		if inverse[label], coupling[label] = weights[i].Own, 0; weights[i].Step > 0 {
			coupling[label] = weights[i].Other
		}
	}
	f.next = end
}

// signedPivot returns the pivot of a row of a quasi-definite matrix, given what is left of its diagonal entry.
func (w *worker[T]) signedPivot(label int32, d float64) float64 {
	run := w.run
	row := run.tree.Perm[label]
	pivot, fate := run.SignedPivot(row, run.Scale[row], d)
	if fate == Replaced {
		w.front.unit.outcome.Replaced++
	}
	if fate != Wrong {
		return pivot
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	if run.Outcome.WrongRow < 0 || label < run.wrongLabel {
		run.wrongLabel, run.Outcome.WrongRow, run.Outcome.WrongPivot = label, int(row), d/run.Scale[row]/run.Scale[row]
	}
	return pivot
}

// shift returns the regularization of a row of the scaled matrix.
func (f *Factorizer[T]) shift(row int32) float64 {
	return f.Regularization * f.Scale[row] * f.Scale[row]
}
