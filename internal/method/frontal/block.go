package frontal

import (
	"math"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

const (
	// blockRows are tried together.
	blockRows = 32
	// rangeColumns of a block stay in L2 from their solve to their test.
	rangeColumns = 384
)

// A block is the rows [next, end) of a front, whose pivots are chosen from its diagonal block alone. Only afterwards are
// the rest of their rows computed and tested.
type block struct {
	end, columns int // the diagonal block runs on to a whole vector
	pivots       int // the rows before this one have passed within it
	swapped      bool
	origin       [blockRows]uint8 // the saved row that each one was
	tape         int              // the length of the tape before the block
}

// openBlock saves so many of the next rows, and takes the open panel from their diagonal block.
func (w *worker[T]) openBlock(rows int) {
	f, b := &w.front, &w.front.block
	b.end, b.columns, b.pivots, b.swapped, b.tape = f.next+rows, w.RoundUp(f.next+rows), f.next, false, len(f.unit.tape.now)
	for i := range rows {
		b.origin[i] = uint8(i)
	}
	copy(f.saved, f.row(f.next)[:rows*f.stride])
	if f.next > f.start {
		w.subtractPanel(f.row(f.next), f.next, rows, b.columns)
	}
}

// subtractPanel takes the open panel from so many rows that stand for those from i on, as far as the given column.
func (w *worker[T]) subtractPanel(dst []T, i, rows, columns int) {
	f, j := &w.front, i&^(w.Lanes-1)
	w.Product(kernel.Subtract, w.ByRows(dst[j:], f.stride), w.ByRows(w.twin.front.u[i:], f.uStride), 0, w.ByRows(f.row(f.start)[j:], f.stride),
		rows, columns-j, f.next-f.start)
}

func (w *worker[T]) swapInBlock(i, j int) {
	f, b := &w.front, &w.front.block
	w.swap(f.next+i, f.next+j, b.pivots, b.columns)
	b.origin[i], b.origin[j], b.swapped = b.origin[j], b.origin[i], true
}

// takeOne makes a pivot of the block's next row, if it passes within the diagonal block.
func (w *worker[T]) takeOne() bool {
	f, p := &w.front, w.front.block.pivots
	row := f.row(p)[p:min(f.summed, f.block.columns)]
	d, modulus := w.OnDiagonal(row[0])
	inverse := w.invert(d)
	if w.run.Signs != nil {
		signed := w.signedPivot(f.labels[p], w.Re(d))
		d, inverse, modulus = w.FromReal(signed), w.FromReal(1/signed), math.Abs(signed)
	} else if modulus < Negligible {
		return false
	}
	u, top := f.factorRow(p)[p:][:len(row)], uint64(0)
	for j := 1; j < len(row); j++ {
		x := inverse * row[j]
		u[j], top = x, max(top, w.Bits(x))
	}
	if top > w.limitBits || !(modulus <= math.MaxFloat64) {
		return false
	}
	w.setPivot(p, d, inverse)
	w.updateBlock(1)
	return true
}

// takeTwo is takeOne for a 2 x 2 pivot.
func (w *worker[T]) takeTwo() bool {
	f, p := &w.front, w.front.block.pivots
	first := f.row(p)[p:min(f.summed, f.block.columns)]
	second := f.row(p + 1)[p:][:len(first)]
	d := w.pairOf(first[0], first[1], second[1])
	inverse, ok := w.invertPair(d, 0, 0)
	if !ok {
		return false
	}
	u, v, below, top := f.factorRow(p)[p:][:len(first)], f.factorRow(p + 1)[p:][:len(first)], w.mirror(inverse.b), uint64(0)
	for j := 2; j < len(first); j++ {
		x, y := inverse.a*first[j]+inverse.b*second[j], below*first[j]+inverse.c*second[j]
		u[j], v[j], top = x, y, max(top, w.Bits(x), w.Bits(y))
	}
	if top > w.limitBits {
		return false
	}
	w.setPair(p, d, inverse)
	w.updateBlock(2)
	return true
}

// updateBlock takes the latest pivot, of the given order, from the rest of the diagonal block.
func (w *worker[T]) updateBlock(order int) {
	f, b := &w.front, &w.front.block
	p, next := b.pivots, b.pivots+order
	if b.pivots = next; next == b.end {
		return
	}
	j, t := next&^(w.Lanes-1), &w.rankOne
	t.A, t.B, t.C = &f.factorRow(p)[next], &f.rows[p*f.stride+j], &f.rows[next*f.stride+j]
	t.AStep, t.BStep, t.CRow = f.uStride, f.stride, f.stride
	t.Rows, t.Vectors, t.Depth = b.end-next, (b.columns-j)>>(w.Shift&63), order
	w.Tile(t)
}

// shutBlock completes the rows of the block's pivots, accepts those before the first that fails, and restores the others.
// It reports whether none failed.
func (w *worker[T]) shutBlock() bool {
	f, b := &w.front, &w.front.block
	for i := 0; b.swapped && i < b.pivots-f.next; i++ {
		if from := int(b.origin[i]); from != i {
			copy(f.row(f.next + i)[b.columns:f.width], f.saved[from*f.stride+b.columns:])
		}
	}
	passed := b.pivots
	for lo, hi := b.columns, 0; lo < f.width && passed > f.next; lo = hi {
		hi = min(f.width, lo+rangeColumns)
		w.solveRange(passed, lo, hi)
		passed = w.divideRange(passed, lo, hi)
	}
	for i := passed; i < b.end; i++ {
		w.restore(i)
	}
	w.accept(passed)
	return passed == b.pivots
}

// solveRange completes the columns [lo, hi) of D U in the rows [next, end).
func (w *worker[T]) solveRange(end, lo, hi int) {
	f, t := &w.front, &w.solve
	t.AStep, t.BStep, t.CRow = f.uStride, f.stride, f.stride
	// Groups of columns stay in L1 while the triangle passes them.
	group := hi - lo
	if (end-f.start)*group > symbolic.MaxPanel/2*kernel.TileVectors*w.Lanes {
		group = kernel.TileVectors * w.Lanes * max(1, symbolic.MaxPanel/2/(end-f.start))
	}
	for j := lo; j < hi; j += group {
		t.B, t.Vectors = &f.row(f.start)[j], min(group, hi-j)>>(w.Shift&63)
		for p := f.next; p < end; p += w.Rows {
			t.A, t.C, t.Rows, t.Depth = &w.twin.front.u[p], &f.rows[p*f.stride+j], min(w.Rows, end-p), p-f.start
			w.Tile(t)
		}
	}
}

// divideRange sets the columns [lo, hi) of U in the rows [next, end), and returns the first pivot that fails there, or end.
// The sums of squares, which the kernel has for nothing, clear nearly all rows without a look at them.
func (w *worker[T]) divideRange(end, lo, hi int) (passed int) {
	f := &w.front
	place := lo
	if f.planned.Padded {
		place = min(lo, f.laterStart)
	}
	w.divide(w.ByRows(f.factorRow(f.next)[place:], f.uStride), f.next, end, lo, hi)
	if w.topBits(w.squares) <= w.squareBits {
		return end
	}
	for p := f.next; p < end; p++ {
		if w.topBits(f.factorRow(p)[place:][:hi-lo]) > w.limitBits {
			return p + min(0, int(f.d[p-f.start].Step))
		}
	}
	return end
}

// divide sets dst to the columns [lo, hi) of U in the open panel's rows [first, end).
func (w *worker[T]) divide(dst panel.View[T], first, end, lo, hi int) {
	f := &w.front
	w.MixRows(dst, w.ByRows(f.row(first)[lo:], f.stride), w.Vectors(hi-lo), f.inverse[first-f.start:end-f.start], w.squares)
}

// restore sets a row of the block to what was saved, in its new place.
func (w *worker[T]) restore(i int) {
	f, b := &w.front, &w.front.block
	row, from := f.row(i), int(b.origin[i-f.next])
	saved := f.saved[from*f.stride:][:f.width]
	for j := i; j < b.end; j++ {
		if other := int(b.origin[j-f.next]); other >= from {
			row[j] = saved[f.next+other]
		} else {
			row[j] = w.mirror(f.saved[other*f.stride+f.next+from])
		}
	}
	copy(row[b.end:], saved[b.end:])
}
