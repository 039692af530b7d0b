package indefinite

import (
	"math"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// Negligible is the size under which a whole remaining column makes the matrix singular.
const Negligible = 1e-20

// eliminate takes the pivots that the front allows. Rows are tried in blocks; one that fails there is tried alone, with
// any fully summed row as its partner, and then set aside. Those get a second pass, or at a root as many as they need.
func (w *worker[T]) eliminate() error {
	f := &w.front
	f.next, f.closed, f.regular = 0, 0, true
	f.openPanel()
	isRoot := f.n == f.summed
	for pass := 0; f.next < f.summed && (pass < 2 || isRoot); pass++ {
		firstFailure, err := w.pass()
		if err != nil {
			return err
		}
		if firstFailure == f.next {
			break
		}
	}
	// The largest entry off the diagonal of a finite matrix always yields a pivot.
	if isRoot && f.next < f.summed {
		return ErrOverflow
	}
	if f.next > f.start || f.closed == 0 {
		if err := w.closePanel(); err != nil {
			return err
		}
	}
	if f.unit.Top && f.regular && f.next == f.summed {
		for i := 1; i < f.closed; i++ {
			f.unit.panels.now[i].continues = true
		}
	}
	return nil
}

// pass tries each remaining row. It returns how many pivots there were when the first row was set aside.
func (w *worker[T]) pass() (firstFailure int, err error) {
	f, alone := &w.front, 0
	firstFailure = f.summed
	for untried := f.summed; f.next < untried; {
		if f.next >= f.end || alone > 0 && f.next+2 > f.start+symbolic.MaxPanel {
			if err := w.closePanel(); err != nil {
				return 0, err
			}
		}
		switch {
		case alone == 0:
			alone = w.tryBlock(untried)
		case w.run.Signs != nil:
			return 0, ErrOverflow
		default:
			if alone--; !w.tryAlone() {
				untried, firstFailure = untried-1, min(firstFailure, f.next)
				f.swap(f.next, untried, f.next)
			}
		}
	}
	return firstFailure, nil
}

// openPanel plans the next panel as a Cholesky factor would have it, unless that leaves it very thin.
func (f *front[T]) openPanel() {
	f.start, f.end = f.next, f.summed
	if f.summed > symbolic.MaxPanel {
		_, width := symbolic.Panels(f.summed)
		f.end -= (f.summed - f.next - 1) / width * width
		if f.closed > 0 && f.end-f.start < symbolic.PanelAlign {
			f.end = min(f.summed, f.end+width, f.start+symbolic.MaxPanel)
		}
	}
}

// tryAlone is threshold partial pivoting for the next row: it is a pivot, or half of one with its largest neighbour.
func (w *worker[T]) tryAlone() bool {
	f, p := &w.front, w.front.next
	row := w.updatedRow(p)
	d, neighbour := w.re(row[p]), w.largest(row[p+1:f.summed])
	switch others := max(neighbour, w.largest(row[f.summed:])); {
	case math.Abs(d) < Negligible && others < Negligible:
		clear(row[p:])
		f.setPivot(p, 0, 0)
		f.unit.outcome.Zeros++
	case w.isPivot(d, others):
		scaleRow(row[p+1:], row[p+1:], w.fromReal(1/d))
		f.setPivot(p, d, 1/d)
	default:
		return neighbour >= Negligible && w.tryPair(row, p+1+w.find(row[p+1:f.summed], neighbour))
	}
	w.accept(1)
	return true
}

func (w *worker[T]) tryPair(row []T, partner int) bool {
	f, p := &w.front, w.front.next
	f.swap(p+1, partner, p+1)
	second := w.updatedRow(p + 1)
	d := pair[T]{w.fromReal(w.re(row[p])), row[p+1], w.fromReal(w.re(second[p+1]))}
	inverse, ok := w.invertPair(d, w.largest(row[p+2:]), w.largest(second[p+2:]))
	if !ok {
		f.swap(p+1, partner, p)
		return false
	}
	w.multiply(row[p+2:], second[p+2:], inverse, row[p+2:], second[p+2:])
	f.setPair(p, d, inverse)
	w.accept(2)
	return true
}

// updatedRow returns row i less the open panel's update, by the front's columns, in the place of its row of U.
func (w *worker[T]) updatedRow(i int) []T {
	f := &w.front
	row := f.factorRow(i)
	copy(row[i:], f.row(i))
	if depth := f.next - f.start; depth > 0 {
		left := w.ByRows(w.left, leftStride)
		w.weigh(f, left, i, 1)
		w.Product(kernel.Subtract, w.ByRows(row[i:], f.u.stride), left, 0, w.ByRows(f.u.from(0, i), f.u.stride), 1, f.n-i, depth)
	}
	return row[:f.n]
}

// isPivot tests a diagonal entry against the largest of the others in its row.
func (w *worker[T]) isPivot(d, others float64) bool {
	return math.Abs(d) >= w.run.Threshold*others && math.Abs(d) <= math.MaxFloat64
}

// invertPair tests a 2 x 2 pivot against the largest of the other entries in its two rows.
func (w *worker[T]) invertPair(d pair[T], first, second float64) (inverse pair[T], ok bool) {
	// Everything is relative to the coupling, so nothing overflows. The determinant must not be left by cancellation.
	coupling := scalar.Abs(d.b)
	a, c := w.re(d.a)/coupling, w.re(d.c)/coupling
	det := a*c - 1
	limit := math.Abs(det) * coupling / w.run.Threshold
	if coupling >= Negligible && 2*math.Abs(det) >= max(1, math.Abs(a*c)) && limit <= math.MaxFloat64 &&
		math.Abs(c)*first+second <= limit && first+math.Abs(a)*second <= limit {
		r := 1 / (det * coupling)
		return pair[T]{w.fromReal(c * r), scalar.From[T](scalar.Complex(d.b) * complex(-r/coupling, 0)), w.fromReal(a * r)}, true
	}
	return inverse, false
}

func (f *front[T]) setPivot(p int, d, inverse float64) {
	i := p - f.start
	f.d[i], f.coupling[i], f.inverse[i] = f.fromReal(d), 0, pair[T]{a: f.fromReal(inverse)}
	f.factorRow(p)[p] = 1
}

func (f *front[T]) setPair(p int, d, inverse pair[T]) {
	i := p - f.start
	f.d[i], f.coupling[i], f.inverse[i] = d.a, d.b, inverse
	f.d[i+1], f.coupling[i+1], f.inverse[i+1] = d.c, 0, pair[T]{a: inverse.c}
	f.factorRow(p)[p], f.factorRow(p)[p+1], f.factorRow(p + 1)[p+1] = 1, 0, 1
}

// accept adds the next rows to the open panel.
func (w *worker[T]) accept(rows int) {
	f, d := &w.front, &w.run.byLabel
	for i, label := range f.labels[f.next:][:rows] {
		inverse := &f.inverse[f.next-f.start+i]
		d.Inverse[label], d.Coupling[label] = inverse.a, inverse.b
	}
	f.next += rows
}

// signedPivot returns the pivot of a row of a quasi-definite matrix, given what is left of its diagonal entry.
func (w *worker[T]) signedPivot(label int32, d float64) float64 {
	run := w.run
	row := run.tree.Perm[label]
	sign, shift := float64(run.Signs[row]), run.shift(row)
	switch {
	case sign*d > shift/2 || math.IsNaN(d):
		return d
	case shift > 0:
		w.front.unit.outcome.Replaced++
		return sign * shift
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	if run.outcome.WrongRow < 0 || label < run.wrongLabel {
		run.wrongLabel, run.outcome.WrongRow, run.outcome.WrongPivot = label, int(row), d/run.scaling.scale[row]/run.scaling.scale[row]
	}
	return sign / Negligible // which takes the row out of the rest
}

// shift returns the regularization of a row of the scaled matrix.
func (f *Factorizer[T]) shift(row int32) float64 {
	return f.Regularization * f.scaling.scale[row] * f.scaling.scale[row]
}
