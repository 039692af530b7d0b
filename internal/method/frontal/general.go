package frontal

// The pivots of LU. A row takes the column on its diagonal if that keeps its part of U under 1/threshold, and otherwise
// its largest fully summed column, if that does. So the test needs only the upper side, and the lower one is computed
// for the pivots that have passed. A row without a pivot is delayed, with the column on its diagonal.

import (
	"math"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
)

// passRows is pass for LU. Blocks shrink after a failure, since the work on their later rows is lost.
func (w *worker[T]) passRows() (firstFailure int, err error) {
	f, size := &w.front, blockRows
	firstFailure = f.summed
	for untried := f.summed; f.next < untried; {
		if f.next >= f.end {
			w.note(moveClose, 0)
			if err := w.closePanel(); err != nil {
				return 0, err
			}
		}
		rows := min(untried, f.end, f.next+size, (f.next+blockRows)&^(w.Lanes-1)) - f.next
		passed := w.takeRows(rows, rows, true)
		if passed == rows {
			size = min(2*size, blockRows)
			continue
		}
		if size = max(w.Rows, 2*passed); !w.bringColumn() || w.takeRows(1, 1, false) == 0 {
			if untried, firstFailure = untried-1, min(firstFailure, f.next); untried > f.next {
				w.play(moveLastRow, untried)
			}
		}
	}
	return firstFailure, nil
}

// bringColumn puts the largest fully summed entry of the next row on the diagonal, if it is large enough.
func (w *worker[T]) bringColumn() bool {
	f := &w.front
	row := w.updatedRow(0)[f.next:]
	best := w.Largest(row[:f.summed-f.next])
	if best == 0 || !w.isPivot(best, w.Largest(row)) {
		return false
	}
	if j := w.find(row, best); j > 0 {
		w.play(moveColumn, (f.next+j)*blockRows)
	}
	return true
}

// takeRows tries a block of so many rows, and returns how many of them, up to most, have become pivots.
func (w *worker[T]) takeRows(rows, most int, searches bool) (taken int) {
	f, lower := &w.front, w.twin
	columns := w.RoundUp(f.next + rows)
	order := min(f.summed, columns) - f.next
	w.gatherSquare(order)
	for taken < most && (w.takeInSquare(taken, order) || searches && w.searchSquare(taken, order)) {
		taken++
	}
	if taken = w.completeRows(f.next+taken, columns) - f.next; taken == 0 {
		return 0
	}
	for i := range taken {
		p := f.next + i
		copy(f.row(p)[p:], w.square[i*blockRows:][i:order])
		copy(lower.front.row(p)[p:], lower.front.saved[i*f.stride:][i:order])
		w.run.byLabel.Inverse[f.labels[p]] = f.inverse[p-f.start].Own
	}
	lower.completeColumns(f.next+taken, columns)
	f.next += taken
	lower.front.next = f.next
	w.note(moveRows, rows*2*blockRows+taken)
	return taken
}

// gatherSquare copies both triangles of the next diagonal block, and takes the open panel from the copy.
func (w *worker[T]) gatherSquare(order int) {
	f, lower, square := &w.front, &w.twin.front, w.square[:order*blockRows]
	for i := range order {
		row := square[i*blockRows:][:w.RoundUp(order)]
		clear(row[order:])
		copy(row[i:order], f.row(f.next + i)[f.next+i:])
		for j, x := range lower.row(f.next + i)[f.next+i+1 : f.next+order] {
			square[(i+1+j)*blockRows+i] = x
		}
	}
	if f.next > f.start {
		w.Product(kernel.Subtract, w.ByRows(square, blockRows), w.ByRows(lower.u[f.next:], f.uStride), 0, w.ByRows(f.row(f.start)[f.next:], f.stride),
			order, order, f.next-f.start)
	}
}

// takeInSquare makes a pivot of entry (i, i) of the square, if it passes there. Its column goes to the lower side's saved rows.
func (w *worker[T]) takeInSquare(i, order int) bool {
	f, lower, p := &w.front, &w.twin.front, w.front.next+i
	row := w.square[i*blockRows:][i:order]
	u, inverse, top := f.factorRow(p)[p:][:len(row)], 1/row[0], uint64(0)
	for j := 1; j < len(row); j++ {
		x := inverse * row[j]
		u[j], top = x, max(top, w.Bits(x))
	}
	if top > w.limitBits || inverse*0 != 0 || row[0]*0 != 0 {
		return false
	}
	w.setPivot(p, row[0], inverse)
	column, l, below := lower.saved[i*f.stride+i:][:len(row)], lower.factorRow(p)[p:][:len(row)], w.square[i*blockRows+i:]
	column[0], l[0] = row[0], 1
	for j := 1; j < len(row); j++ {
		x := below[j*blockRows]
		column[j], l[j] = x, inverse*x
	}
	if len(row) > 1 {
		j, t := (i+1)&^(w.Lanes-1), &w.rankOne
		t.A, t.B, t.C = &l[1], &w.square[i*blockRows+j], &w.square[(i+1)*blockRows+j]
		t.AStep, t.BStep, t.CRow = f.uStride, blockRows, blockRows
		t.Rows, t.Vectors, t.Depth = len(row)-1, w.Vectors(order-j), 1
		w.Tile(t)
	}
	return true
}

// searchSquare is takeInSquare for the largest entry of row i.
func (w *worker[T]) searchSquare(i, order int) bool {
	f, row := &w.front, w.square[i*blockRows:][i:order]
	j := i + w.find(row, w.Largest(row))
	if j <= i {
		return false
	}
	for at := 0; at < order*blockRows; at += blockRows {
		w.square[at+i], w.square[at+j] = w.square[at+j], w.square[at+i]
	}
	w.swapColumns(f.next+i, f.next+j, f.next+i)
	w.note(moveColumn, (f.next+j)*blockRows+i)
	return w.takeInSquare(i, order)
}

// completeRows computes the rows [next, end) from a column on, and returns the first that fails, or end.
// From that one on, they stay as they were.
func (w *worker[T]) completeRows(end, from int) (passed int) {
	f := &w.front
	if passed = end; end == f.next || from == f.width {
		return end
	}
	copy(f.saved, f.row(f.next)[:(end-f.next)*f.stride])
	for lo := from; lo < f.width && passed > f.next; lo += rangeColumns {
		hi := min(f.width, lo+rangeColumns)
		w.solveRange(passed, lo, hi)
		passed = w.divideRange(passed, lo, hi)
	}
	copy(f.row(passed), f.saved[(passed-f.next)*f.stride:(end-f.next)*f.stride])
	return passed
}

// completeColumns is completeRows for the lower side, which has no test. In the top, its later columns are divided as
// they are stored.
func (w *worker[T]) completeColumns(end, from int) {
	f, last := &w.front, w.front.width
	if f.planned.Padded {
		last = f.laterStart
	}
	if from < f.width {
		w.solveRange(end, from, f.width)
	}
	if from < last {
		w.divide(w.ByRows(f.factorRow(f.next)[from:], f.uStride), f.next, end, from, last)
	}
}

// swapColumns exchanges the columns i < j of the front as this side sees it. The rows before pivots have their part of U.
func (w *worker[T]) swapColumns(i, j, pivots int) {
	f, other, diagonal := &w.front, &w.twin.front, &w.front
	if w.run.isLower {
		diagonal = other
	}
	for p := f.start * f.stride; p < i*f.stride; p += f.stride {
		f.rows[p+i], f.rows[p+j] = f.rows[p+j], f.rows[p+i]
	}
	for p := 0; p < (pivots-f.start)*f.uStride; p += f.uStride {
		f.u[p+i], f.u[p+j] = f.u[p+j], f.u[p+i]
	}
	first, second := other.row(i)[:f.width], other.row(j)[:f.width]
	diagonal.row(i)[i], f.row(i)[j] = f.row(i)[j], diagonal.row(i)[i]
	for p := i + 1; p < j; p++ {
		first[p], f.rows[p*f.stride+j] = f.rows[p*f.stride+j], first[p]
	}
	first[j], diagonal.row(j)[j] = diagonal.row(j)[j], first[j]
	for p := j + 1; p < len(first); p++ {
		first[p], second[p] = second[p], first[p]
	}
	f.labels[i], f.labels[j] = f.labels[j], f.labels[i]
}

// countZeroRows takes the rows that a root has left. The largest entry of a row is a pivot, unless it is zero or not finite.
func (w *worker[T]) countZeroRows() error {
	f := &w.front
	if err := w.closePanel(); err != nil {
		return err
	}
	for i := f.next; i < f.summed; i++ {
		if !w.Within(f.row(i)[i:f.summed], math.MaxFloat64) || !w.Within(w.twin.front.row(i)[i+1:f.summed], math.MaxFloat64) {
			return ErrOverflow
		}
	}
	f.unit.outcome.Zeros += f.summed - f.next
	return nil
}
