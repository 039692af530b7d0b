package indefinite

import (
	"math"

	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

const (
	// blockRows are tried together. Their diagonal block is the only work of a large front that is not shared.
	blockRows = 32
	// leftStride holds a row of a block, and a vector past its end.
	leftStride = blockRows + kernel.MaxLanes
	// rangeColumns of a block or a panel are one task.
	rangeColumns = 384
)

// A trial is a block of rows from the front's next on, whose pivots are chosen from its diagonal block alone.
// Only afterwards are the rest of their rows computed and tested, in parallel.
type trial[T scalar.Number] struct {
	rows, pivots int
	// left has the block's columns: of D U in the rows of the open panel, then of the block as it is eliminated.
	// It ends as the triangle that turns the rest of the rows into U, or for 2 x 2 pivots into D U.
	left  []T
	block []T // left from the block's first row on
	limit float64
}

// row returns a row of the diagonal block from its diagonal on.
func (t *trial[T]) row(i int) []T { return t.block[i*leftStride:][i:t.rows] }

// tryBlock takes pivots from the next rows before end, and returns how many rows should now be tried alone.
func (w *worker[T]) tryBlock(end int) (alone int) {
	f, t := &w.front, &w.front.trial
	depth := f.next - f.start
	t.rows = min((f.end-f.next-1)%blockRows+1, end-f.next)
	t.left, t.block, t.limit = w.left, w.left[depth*leftStride:], 1/w.run.Threshold
	if w.run.Signs != nil {
		t.limit = math.MaxFloat64
	}
	for i := range t.rows {
		copy(t.row(i), f.row(f.next+i))
	}
	if depth > 0 {
		left := w.ByRows(t.left, leftStride)
		w.weigh(f, left, f.next, t.rows)
		w.Product(kernel.Subtract, w.ByRows(t.block, leftStride), left, 0, w.ByRows(f.u.from(0, f.next), f.u.stride), t.rows, t.rows, depth)
	}
	for t.pivots = 0; t.pivots < t.rows && w.pivotInBlock(); {
	}
	passed := t.pivots
	if rest := f.n - f.next - t.rows; passed > 0 && rest > 0 {
		f.failure.Store(int32(passed))
		w.each((rest+rangeColumns-1)/rangeColumns, (*worker[T]).solveRange)
		passed = int(f.failure.Load())
	}
	if passed > 0 && f.coupling[depth+passed-1] != 0 {
		passed--
	}
	w.accept(passed)
	// After an early failure another block would probably be wasted too.
	if passed < t.pivots && passed >= t.rows/4 {
		return 1
	}
	return t.rows - passed
}

// pivotInBlock takes the first row that is a pivot within the diagonal block, alone or with its largest neighbour.
func (w *worker[T]) pivotInBlock() bool {
	f, t := &w.front, &w.front.trial
	p := t.pivots
	d := w.re(t.row(p)[0])
	if w.run.Signs != nil {
		d = w.signedPivot(f.labels[f.next+p], d)
		return math.Abs(d) <= math.MaxFloat64 && w.eliminateOne(d)
	}
	if math.Abs(d) >= Negligible && w.isPivot(d, w.largest(t.row(p)[1:])) {
		return w.eliminateOne(d)
	}
	for i := p; i < t.rows; i++ {
		others, j := w.largestInBlock(i, i)
		if d = w.re(t.row(i)[0]); math.Abs(d) >= Negligible && w.isPivot(d, others) {
			w.swapInBlock(p, i)
			return w.eliminateOne(d)
		}
		if j < 0 {
			continue
		}
		lo, hi := min(i, j), max(i, j)
		first, _ := w.largestInBlock(lo, hi)
		second, _ := w.largestInBlock(hi, lo)
		d := pair[T]{w.fromReal(w.re(t.row(lo)[0])), t.row(lo)[hi-lo], w.fromReal(w.re(t.row(hi)[0]))}
		if inverse, ok := w.invertPair(d, first, second); ok {
			w.swapInBlock(p, lo)
			w.swapInBlock(p+1, hi)
			w.eliminatePair(d, inverse)
			return true
		}
	}
	return false
}

// largestInBlock returns the size and the column of the largest entry left in row i of the diagonal block, off the
// diagonal and outside one more column. The column is -1 if all are zero.
func (w *worker[T]) largestInBlock(i, except int) (size float64, column int) {
	t := &w.front.trial
	column = -1
	for j := t.pivots; j < t.rows; j++ {
		if x := w.largest(t.block[min(i, j)*leftStride+max(i, j):][:1]); j != i && j != except && (x > size || math.IsNaN(x)) {
			size, column = x, j
		}
	}
	return size, column
}

func (w *worker[T]) swapInBlock(i, j int) {
	if i == j {
		return
	}
	f, t := &w.front, &w.front.trial
	for p := range f.next - f.start {
		row := t.left[p*leftStride:]
		row[i], row[j] = row[j], row[i]
	}
	w.swapSymmetric(t.row, 0, i, j)
	f.swap(f.next+i, f.next+j, f.next+t.pivots)
}

func (w *worker[T]) eliminateOne(d float64) bool {
	f, t := &w.front, &w.front.trial
	p, row, inverse := f.next+t.pivots, t.row(t.pivots), 1/d
	row[0] = w.fromReal(inverse)
	scaleRow(f.factorRow(p)[p+1:p+len(row)], row[1:], row[0])
	f.setPivot(p, d, inverse)
	w.updateBlock(1)
	return true
}

func (w *worker[T]) eliminatePair(d, inverse pair[T]) {
	f, t := &w.front, &w.front.trial
	p, first, second := f.next+t.pivots, t.row(t.pivots), t.row(t.pivots+1)
	u, v := f.factorRow(p)[p:][:len(first)], f.factorRow(p + 1)[p+1:][:len(second)]
	w.multiply(u[2:], v[1:], inverse, first[2:], second[1:])
	f.setPair(p, d, inverse)
	w.updateBlock(2)
	copy(first, u)
	copy(second, v)
}

// updateBlock takes the latest pivot, of the given order, from the rest of the diagonal block.
func (w *worker[T]) updateBlock(order int) {
	f, t := &w.front, &w.front.trial
	p, next := t.pivots, t.pivots+order
	u, weighted := f.factorRow(f.next + p)[f.next+next:], t.block[p*leftStride+next:]
	t.pivots = next
	// Under this many rows the kernel's call costs more than the arithmetic.
	const fewRows = 8
	if rest := t.rows - next; rest > fewRows || order == 2 && rest > 0 {
		w.Product(kernel.Subtract, w.ByRows(t.row(next), leftStride), w.ByRows(weighted, leftStride), 0, w.ByRows(u, f.u.stride), rest, rest, order)
		return
	}
	for i := range t.rows - next {
		row, factor := t.row(next+i), w.conj(weighted[i])
		for j, x := range u[i:][:len(row)] {
			row[j] -= factor * x
		}
	}
}

// solveRange computes a range of the columns of U right of the trial's diagonal block, and tests them.
func (w *worker[T]) solveRange(f *front[T], i int) {
	t, depth := &f.trial, f.next-f.start
	lo := f.next + t.rows + i*rangeColumns
	hi := min(f.n, lo+rangeColumns)
	for p := f.next; p < f.next+t.pivots; p++ {
		copy(f.factorRow(p)[lo:hi], f.row(p)[lo-p:])
	}
	// Groups of columns stay in L1 while the triangle passes them.
	group := kernel.TileVectors * w.Lanes * max(1, symbolic.MaxPanel/2/(depth+t.pivots))
	for j := lo; j < hi; j += group {
		u := w.ByRows(f.u.from(0, j), f.u.stride)
		tile := w.Operands(u, w.ByRows(t.left, leftStride), 0, u)
		tile.Mode, tile.Vectors = kernel.Solve, w.Vectors(min(group, hi-j))
		for p := 0; p < t.pivots; p += w.Rows {
			tile.A, tile.C = &t.left[p], &u.Data[(depth+p)*u.Row]
			tile.Rows, tile.Depth = min(w.Rows, t.pivots-p), depth+p
			w.Tile(tile)
		}
	}
	for p := range t.pivots {
		row := f.factorRow(f.next + p)[lo:hi]
		if f.coupling[depth+p] != 0 {
			second := f.factorRow(f.next + p + 1)[lo:hi]
			w.multiply(row, second, f.inverse[depth+p], row, second)
		}
		if !w.within(row, t.limit) {
			for old := f.failure.Load(); int32(p) < old && !f.failure.CompareAndSwap(old, int32(p)); old = f.failure.Load() {
			}
			return
		}
	}
}
