package panel

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Stair is an upper triangle of order K in strips, each only as deep as the diagonal needs.
// The diagonal holds its reciprocals; the entries under it mean nothing.
type Stair[T scalar.Number] struct {
	Data []T
	K    int
	Tail int // the row length of the last strip, where K is no multiple of Lanes: K mod Lanes, or Lanes if padded
}

// StairOffset returns where a strip of a stair starts.
func StairOffset(strip, lanes int) int { return lanes * lanes * strip * (strip + 1) / 2 }

// Strip returns the strip of u that holds column j, as a view of that strip alone.
func (e *Engine[T]) Strip(u Stair[T], j int) View[T] {
	strip, width := j>>(e.Shift&63), e.Lanes
	if j|(e.Lanes-1) >= u.K {
		width = u.Tail
	}
	return View[T]{Data: u.Data[StairOffset(strip, e.Lanes):], Row: width}
}

// StoreStair copies the upper triangle of a block in strips to u. It may overwrite up to a vector past u's end.
func (e *Engine[T]) StoreStair(u Stair[T], block View[T]) {
	for j := 0; j < u.K; j += e.Lanes {
		e.Scale(e.Strip(u, j), e.From(block, 0, j), min(u.K, j+e.Lanes), 1, 1)
	}
}

// StoreFront copies k rows in strips, of a triangle and then m columns from a whole strip on, to a stair and the strips
// after it, none of them padded. Ascending order repairs what each strip overruns, but for up to a vector at the end.
func (e *Engine[T]) StoreFront(dst, front []T, k, m int) {
	c, lanes := &e.copy, e.Lanes
	c.Scale, c.ScaleStep, c.Vectors, c.SrcRow, e.scale = &e.scale, 0, 1, lanes, 1
	strip := func(rows, width int) {
		c.Dst, c.Src, c.Rows, c.DstRow = &dst[0], &front[0], rows, width
		e.Copy(c)
		dst, front = dst[rows*width:], front[k*lanes:]
	}
	for j := 0; j < k; j += lanes {
		strip(min(k, j+lanes), min(k-j, lanes))
	}
	whole := copy(dst, front[:k*(m&-lanes)])
	if dst, front = dst[whole:], front[whole:]; k*m > whole {
		strip(k, m&(lanes-1))
	}
}

// LoadStair copies a padded stair into a block in strips, whose other entries stay as they are.
func (e *Engine[T]) LoadStair(block View[T], u Stair[T]) {
	for j := 0; j < u.K; j += e.Lanes {
		copy(e.From(block, 0, j).Data, e.Strip(u, j).Data[:min(u.K, j+e.Lanes)*e.Lanes])
	}
}

// SolveTransposed overwrites the leading columns of B with inv(U')B. The ' conjugates if conjugate is 1.
func (e *Engine[T]) SolveTransposed(u Stair[T], b View[T], columns, conjugate int) {
	t := e.Operands(b, b, 0, b)
	t.Mode, t.Vectors, t.Conjugate = kernel.Solve, e.Vectors(columns), conjugate
	for i := 0; i < u.K; i += e.Rows {
		strip := e.Strip(u, i)
		t.A, t.AStep, t.C = &strip.Data[i&(e.Lanes-1)], strip.Row, &b.Data[i*b.Row]
		t.Rows, t.Depth = min(e.Rows, u.K-i), i
		e.Tile(t)
	}
}

// Solve overwrites the leading columns of B with inv(U)B. Each strip is a forward solve with its rows and columns
// reversed, followed by a product that takes the strip out of the rows above.
func (e *Engine[T]) Solve(u Stair[T], b View[T], columns int) {
	t := e.Operands(b, b, 0, b)
	t.Vectors, t.Conjugate = e.Vectors(columns), 0
	for j := (u.K - 1) &^ (e.Lanes - 1); j >= 0; j -= e.Lanes {
		strip, width := e.Strip(u, j), min(e.Lanes, u.K-j)
		t.Mode, t.AStep, t.ARow = kernel.Solve, -1, -strip.Row
		t.B, t.BStep, t.CRow = &b.Data[(j+width-1)*b.Row], -b.Row, -b.Row
		for solved := 0; solved < width; solved += e.Rows {
			last := j + width - 1 - solved
			t.A, t.C = &strip.Data[last*strip.Row+width-1], &b.Data[last*b.Row]
			t.Rows, t.Depth = min(e.Rows, width-solved), solved
			e.Tile(t)
		}
		if j > 0 {
			t.Mode, t.A, t.AStep, t.ARow = kernel.Subtract, &strip.Data[0], 1, strip.Row
			t.ANext0, t.ANext1 = e.Rows*strip.Row, e.Rows*strip.Row
			t.B, t.BStep, t.C, t.CRow = &b.Data[j*b.Row], b.Row, &b.Data[0], b.Row
			t.Rows, t.Depth = j, width
			e.Tile(t)
		}
	}
}
