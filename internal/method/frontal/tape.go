package frontal

import "slices"

// All that the search does to a front is a move, and the moves that led somewhere are kept on a tape. The next
// factorization plays it back: without the search and its failed trials, but with every test, and with the same bits
// for the same matrix. A front is in order after any move, so from a pivot that fails the search takes over.

// A move is its kind, and above that its argument.
type move uint32

const (
	moveFront move = iota // a front with so many fully summed rows starts
	moveOpen              // a block of so many rows
	moveSwap              // two rows of the block, i and j, as i blockRows + j
	moveOne               // the block's next row is a pivot
	moveTwo               // its next two are
	moveShut              // the block
	moveAlone             // the next row is a pivot
	movePair              // it is one with the given row
	moveFirst             // it changes places with the given row
	moveClose             // the open panel

	// These are LU's.
	moveRows    // of the next i rows, j are pivots, as i 2 blockRows + j
	moveColumn  // a row of the next block, i, gets the column j for its own, as j blockRows + i
	moveLastRow // the next row and its column change places with the given ones

	kindBits = 4
)

func (m move) kind() move    { return m & (1<<kindBits - 1) }
func (m move) argument() int { return int(m >> kindBits) }

// A tape is the moves of a unit in this factorization, and in the last one.
type tape struct {
	now, kept []move
	played    int // of those kept
}

func (t *tape) keep()         { t.kept = append(t.kept[:0], t.now...) }
func (t *tape) changed() bool { return !slices.Equal(t.now, t.kept) }

// nextFront returns the moves of the next front in the last factorization, if it had as many rows.
func (t *tape) nextFront(summed int) (moves []move, ok bool) {
	lo := t.played + 1
	for t.played = lo; t.played < len(t.kept) && t.kept[t.played].kind() != moveFront; {
		t.played++
	}
	return t.kept[lo:t.played], t.kept[lo-1].argument() == summed
}

func (w *worker[T]) note(kind move, argument int) {
	t := &w.front.unit.tape
	t.now = append(t.now, kind|move(argument)<<kindBits)
}

// play makes a move, and notes it unless it is a pivot that fails.
func (w *worker[T]) play(kind move, argument int) (ok bool) {
	switch f := &w.front; kind {
	case moveOne:
		ok = w.takeOne()
	case moveTwo:
		ok = w.takeTwo()
	case moveOpen:
		w.openBlock(argument)
		ok = true
	case moveSwap:
		w.swapInBlock(argument/blockRows, argument%blockRows)
		ok = true
	case moveShut:
		first := f.next
		ok = w.shutBlock()
		w.noteShut(f.next-first, ok)
		return ok
	case moveRows:
		return w.takeRows(argument/(2*blockRows), argument%(2*blockRows), false) == argument%(2*blockRows)
	case moveColumn:
		w.swapColumns(f.next+argument%blockRows, argument/blockRows, f.next)
		ok = true
	case moveLastRow:
		w.swapColumns(f.next, argument, f.next)
		w.twin.swapColumns(f.next, argument, f.next)
		ok = true
	case moveAlone:
		ok = w.takeAlone()
	case movePair:
		ok = w.takePair(argument)
	default:
		w.swap(f.next, argument, f.next, f.width)
		ok = true
	}
	if ok {
		w.note(kind, argument)
	}
	return ok
}

// noteShut keeps only so many pivots of a block, and the block only if it did something.
func (w *worker[T]) noteShut(pivots int, whole bool) {
	t, b := &w.front.unit.tape, &w.front.block
	if pivots == 0 && !b.swapped {
		t.now = t.now[:b.tape]
		return
	}
	if !whole {
		moves := t.now[b.tape:]
		t.now = t.now[:b.tape]
		for _, m := range moves {
			order := 0
			if m == moveOne || m == moveTwo {
				order = int(m-moveOne) + 1
			}
			if pivots -= order; order == 0 || pivots >= 0 {
				t.now = append(t.now, m)
			}
		}
	}
	w.note(moveShut, 0)
}

// replay plays the front's moves of the last factorization, and reports whether all passed.
func (w *worker[T]) replay() (passed bool, err error) {
	moves, ok := w.front.unit.tape.nextFront(w.front.summed)
	for i := 0; i < len(moves) && ok; i++ {
		kind := moves[i].kind()
		if kind == moveClose {
			w.note(moveClose, 0)
			if err := w.closePanel(); err != nil {
				return false, err
			}
		} else if ok = w.play(kind, moves[i].argument()); !ok && (kind == moveOne || kind == moveTwo) {
			w.play(moveShut, 0)
		}
	}
	return ok, nil
}
