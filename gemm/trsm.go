package gemm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Triangular is one triangle of a square operand.
type Triangular[T crs.Scalar] struct {
	Operand Operand[T]
	// Stored is the triangle of the matrix as it lies in memory, before any transpose. The other is not read.
	Stored crs.Triangle
	// Unit takes the diagonal as ones, without reading it.
	Unit bool

	_ [0]func()
}

// A Side says where a triangular matrix stands.
type Side int

// The sides of [Engine.TRSM].
const (
	Left  Side = iota // B = alpha inv(T) B
	Right             // B = alpha B inv(T)
)

// A PivotError names the first row whose diagonal entry stops a solve or a factorization.
type PivotError struct {
	Row int
}

func (e *PivotError) Error() string {
	return fmt.Sprintf("the pivot of row %d is too small, not finite or, in a factorization, not positive", e.Row+1)
}

// TRSM overwrites B with the solution of a triangular system. A diagonal entry whose reciprocal is not a finite
// nonzero number gives a [*PivotError], and leaves B alone.
func (e *Engine[T]) TRSM(ctx context.Context, b crs.Dense[T], alpha T, side Side, t Triangular[T]) error {
	if err := cmp.Or(validate(b, t.Operand.stored), checkTriangle(t.Stored)); err != nil {
		return err
	}
	// X T = B is transpose(T) transpose(X) = transpose(B).
	system, x := triangle[T]{t.Operand.view(), t.Stored == crs.Upper != t.Operand.transposed, t.Unit}, Plain(b).view()
	if side == Right {
		system.view, system.upper, x = system.transpose(), !system.upper, x.transpose()
	}
	if system.rows != system.cols || system.rows != x.rows || side != Left && side != Right {
		return shapeErrorf("a %d x %d triangle does not fit that side of a %d x %d matrix", t.Operand.stored.Rows, t.Operand.stored.Cols, b.Rows, b.Cols)
	}
	for i := 0; i < system.rows && !t.Unit; i++ {
		if r := 1 / system.at(i, i); r == 0 || !scalar.IsFinite(r) {
			return &PivotError{Row: i}
		}
	}
	rows := newCut(x.rows, x.rows)
	cols := e.stripes(x.cols, e.threadsFor(float64(x.rows)*float64(x.rows)*float64(x.cols)))
	if e.tile > 0 {
		rows, cols = newCut(x.rows, e.tile), newCut(x.cols, e.tile)
	}
	var s schedule[T]
	for j := range cols.len() {
		addSolves(&s, system, x.colsOf(cols.at(j)), alpha, rows)
	}
	return e.run(ctx, &s)
}

// A triangle is the upper or lower part of a square view.
type triangle[T crs.Scalar] struct {
	view[T]
	upper, unit bool
}

func (t triangle[T]) diagonalBlock(s span) triangle[T] {
	t.view = t.block(s, s)
	return t
}

// inOrder returns the pieces of a cut in the order in which they are solved.
func (t triangle[T]) inOrder(rows cut) []span {
	pieces := make([]span, rows.len())
	for i := range pieces {
		pieces[i] = rows.at(i)
	}
	if t.upper {
		slices.Reverse(pieces)
	}
	return pieces
}

// addSolves adds the tasks of one stripe of columns: each tile is solved, and then taken out of those still to come.
func addSolves[T crs.Scalar](s *schedule[T], t triangle[T], x view[T], alpha T, rows cut) {
	pieces := t.inOrder(rows)
	last := slices.Repeat([]int32{task.None}, len(pieces))
	for p, pivots := range pieces {
		factor := T(1)
		if p == 0 {
			factor = alpha
		}
		solved := s.add(pivots.len()*pivots.len()*x.cols, func(w *worker[T]) {
			x.rowsOf(pivots).scale(factor)
			w.solve(t.diagonalBlock(pivots), x.rowsOf(pivots))
		}, last[p])
		for i := p + 1; i < len(pieces); i++ {
			last[i] = s.add(2*pieces[i].len()*pivots.len()*x.cols, func(w *worker[T]) {
				w.multiply(x.rowsOf(pieces[i]), -1, t.block(pieces[i], pivots), x.rowsOf(pivots), factor)
			}, solved, last[i])
		}
	}
}

// panelRows is the order of the triangles that the kernels solve with and factor.
const panelRows = 240

// solve is the serial X = inv(T) X.
func (w *worker[T]) solve(t triangle[T], x view[T]) {
	for _, pivots := range t.inOrder(cut{x.rows, panelRows}) {
		w.solvePanel(t.diagonalBlock(pivots), x.rowsOf(pivots))
		rest := span{pivots.hi, x.rows}
		if t.upper {
			rest = span{0, pivots.lo}
		}
		w.multiply(x.rowsOf(rest), -1, t.block(rest, pivots), x.rowsOf(pivots), 1)
	}
}

// solvePanel solves with a small triangle. An upper one is a lower one with its rows and columns reversed.
func (w *worker[T]) solvePanel(t triangle[T], x view[T]) {
	k := t.rows
	if t.upper {
		t.view, x = t.upsideDown().transpose().upsideDown().transpose(), x.upsideDown()
	}
	stair := panel.Stair[T]{Data: room(&w.left, panel.StairOffset(w.Vectors(k), w.Lanes)), K: k, Tail: w.Lanes}
	for j := range k {
		column, from := w.Strip(stair, j).Data[j&(w.Lanes-1):], t.index(j, 0)
		for i := range j {
			column[i*w.Lanes] = t.data[from+i*t.across]
		}
		if column[j*w.Lanes] = 1; !t.unit {
			column[j*w.Lanes] /= t.data[t.index(j, j)]
		}
	}
	width := kernel.TileVectors * w.Lanes
	strips := w.Strips(room(&w.right, k*solveGroups*width), k)
	for j := 0; j < x.cols && w.ctx.Err() == nil; j += solveGroups * width {
		part := x.colsOf(span{j, min(x.cols, j+solveGroups*width)})
		w.pack(strips, part, 1)
		for g := 0; g < part.cols; g += width {
			w.SolveTransposed(stair, w.From(strips, 0, g), min(width, part.cols-g), t.conjugation())
		}
		w.unpack(part, strips)
	}
}

// solveGroups register tiles' columns are packed together: whole cache lines of X that still fit in L2.
const solveGroups = 8
