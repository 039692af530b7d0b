package frontal

import (
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// search takes the pivots that the rest of the front allows. Rows are tried in blocks; one that fails there is tried alone,
// with any fully summed row as its partner, and then set aside. Those get a second pass, or at a root as many as they need.
func (w *worker[T]) search() error {
	f := &w.front
	for pass := 0; f.next < f.summed && (pass < 2 || f.later == 0); pass++ {
		firstFailure, err := w.pass()
		if err != nil {
			return err
		}
		if firstFailure == f.next {
			break
		}
	}
	return nil
}

// pass tries each remaining row. It returns how many pivots there were when the first row was set aside.
func (w *worker[T]) pass() (firstFailure int, err error) {
	if w.run.Form == General {
		return w.passRows()
	}
	f, alone := &w.front, 0
	firstFailure = f.summed
	for untried := f.summed; f.next < untried; {
		if f.next >= f.end || alone > 0 && f.next+2 > f.start+symbolic.MaxPanel {
			w.note(moveClose, 0)
			if err := w.closePanel(); err != nil {
				return 0, err
			}
		}
		switch {
		case alone == 0:
			alone = w.tryBlock(min(untried, f.end, (f.next+blockRows)&^(w.Lanes-1)) - f.next)
		case w.run.Signs != nil:
			return 0, ErrOverflow
		default:
			if alone--; !w.tryAlone() {
				if untried, firstFailure = untried-1, min(firstFailure, f.next); untried > f.next {
					w.play(moveFirst, untried)
				}
			}
		}
	}
	return firstFailure, nil
}

// tryBlock takes pivots from so many of the next rows, and returns how many rows should now be tried alone.
func (w *worker[T]) tryBlock(rows int) (alone int) {
	f, b, first := &w.front, &w.front.block, w.front.next
	w.play(moveOpen, rows)
	for b.pivots < b.end && (w.play(moveOne, 0) || w.run.Signs == nil && w.searchBlock()) {
	}
	// After an early failure another block would probably be wasted too.
	if !w.play(moveShut, 0) && f.next-first >= rows/4 {
		return 1
	}
	return b.end - f.next
}

// searchBlock takes the first row that is a pivot within the diagonal block, alone or with its largest neighbour.
func (w *worker[T]) searchBlock() bool {
	f, p := &w.front, w.front.block.pivots
	bring := func(place, i int) {
		if i != place {
			w.play(moveSwap, (place-f.next)*blockRows+i-f.next)
		}
	}
	for i := p; i < f.block.end; i++ {
		others, j := w.largestInBlock(i, i)
		if _, modulus := w.OnDiagonal(f.row(i)[i]); i > p && modulus >= Negligible && w.isPivot(modulus, others) {
			bring(p, i)
			return w.play(moveOne, 0)
		}
		if j < 0 {
			continue
		}
		lo, hi := min(i, j), max(i, j)
		first, _ := w.largestInBlock(lo, hi)
		second, _ := w.largestInBlock(hi, lo)
		if _, ok := w.invertPair(w.pairOf(f.row(lo)[lo], f.row(lo)[hi], f.row(hi)[hi]), first, second); ok {
			bring(p, lo)
			bring(p+1, hi)
			return w.play(moveTwo, 0)
		}
	}
	return false
}

// largestInBlock returns the size and the column of the largest entry left in row i of the diagonal block, off the
// diagonal and outside one more column. The column is -1 if all are zero.
func (w *worker[T]) largestInBlock(i, except int) (size float64, column int) {
	f, top := &w.front, uint64(0)
	column = -1
	for j := f.block.pivots; j < i; j++ {
		if x := w.Bits(f.rows[j*f.stride+i]); x > top && j != except {
			top, column = x, j
		}
	}
	for j, row := i+1, f.row(i)[:f.block.end]; j < len(row); j++ {
		if x := w.Bits(row[j]); x > top && j != except {
			top, column = x, j
		}
	}
	return w.FromBits(top), column
}

// tryAlone is threshold partial pivoting for the next row: it is a pivot, or half of one with its largest neighbour.
func (w *worker[T]) tryAlone() bool {
	if w.play(moveAlone, 0) {
		return true
	}
	f := &w.front
	others := f.saved[f.next+1 : f.summed]
	neighbour := w.Largest(others)
	return neighbour >= Negligible && w.play(movePair, f.next+1+w.find(others, neighbour))
}
