package selinv

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
)

// laterOf returns Z12 of a panel of the top.
func (w *worker[T]) laterOf(p *topPanel) panel.View[T] {
	_, later := w.Z.Parts(p.Panel)
	return w.Strips(later, int(p.K))
}

// invertLater computes the columns [lo, hi) of Z12.
func (w *worker[T]) invertLater(p *topPanel, lo, hi int) {
	u11, _ := w.u.Parts(p.Panel)
	for j := lo; j < hi; j += blockColumns {
		columns, z12, mode := p.later[j:min(hi, j+blockColumns)], w.From(w.laterOf(p), 0, j), kernel.Negate
		for i := 0; i < len(p.later); i += blockColumns {
			rows := p.later[i:min(len(p.later), i+blockColumns)]
			z22 := w.Strips(w.right, len(rows))
			if i == j {
				w.gatherSquare(z22, rows)
			} else {
				w.gatherBlock(z22, rows, columns)
			}
			w.multiply(mode, z12, w.loadLater(p.Panel, 0, i, i+len(rows)), z22, u11.K, len(columns), len(rows))
			mode = kernel.Subtract
		}
		w.Solve(u11, z12, len(columns))
	}
}

// invertTriangle computes the rows [lo, hi) of Z11's upper triangle, as columns of its lower one: back substitution
// reaches those without the rows above them.
func (w *worker[T]) invertTriangle(p *topPanel, lo, hi int) {
	u11, _ := w.u.Parts(p.Panel)
	for j := lo; j < hi; j += groupColumns {
		width, z11 := min(hi-j, groupColumns), w.Strips(w.square, u11.K)
		clear(w.square[:u11.K*w.RoundUp(width)])
		for c := range width {
			z11.Data[w.Offset(z11, j+c, c)] = 1
		}
		w.SolveTransposed(u11, z11, width, 1)
		for i := 0; i < len(p.later); i += blockColumns {
			depth := min(len(p.later)-i, blockColumns)
			z21, z12 := w.Strips(w.right, depth), w.From(w.laterOf(p), j, i)
			w.locate(&w.from, z12, width, depth)
			w.locate(&w.to, z21, depth, width)
			move(z21.Data, w.to.transposed(), z12.Data, w.from, true)
			w.multiply(kernel.Subtract, w.From(z11, j, 0), w.loadLater(p.Panel, j, i, i+depth), z21, u11.K-j, width, depth)
		}
		w.Solve(u11, z11, width)
		w.storeRows(p, z11, j, width)
	}
}

// storeRows stores the lower part of the columns [first, first+width) of Z11 as rows of its upper triangle.
func (w *worker[T]) storeRows(p *topPanel, z11 panel.View[T], first, width int) {
	triangle, _ := w.Z.Parts(p.Panel)
	w.locate(&w.from, z11, triangle.K, width)
	w.to.columns = w.to.columns[:0]
	for j := range triangle.K {
		w.to.columns = append(w.to.columns, w.inStair(j))
	}
	for c := range width {
		i := first + c
		w.keepDiagonal(&z11.Data[w.Offset(z11, i, c)], int(p.First)+i)
		row := triangle.Data[i*w.Lanes:]
		move(row, offsets{w.to.columns[i:], []int{0}}, z11.Data, offsets{w.from.rows[i:], w.from.columns[c:][:1]}, true)
	}
}

// inStair returns the offset of column j of a padded triangle.
func (w *worker[T]) inStair(j int) int { return panel.StairOffset(j>>w.Shift, w.Lanes) + j&(w.Lanes-1) }

// locate lists the offsets of the leading rows and columns of a view.
func (w *worker[T]) locate(o *offsets, v panel.View[T], rows, columns int) {
	o.rows, o.columns = o.rows[:0], o.columns[:0]
	for i := range rows {
		o.rows = append(o.rows, i*v.Row)
	}
	for j := range columns {
		o.columns = append(o.columns, w.Offset(v, 0, j))
	}
}

// gatherBlock sets dst to Z on ascending pivots, where all rows precede all columns or all follow them.
func (w *worker[T]) gatherBlock(dst panel.View[T], rows, columns []int32) {
	w.locate(&w.to, dst, len(rows), len(columns))
	if rows[0] < columns[0] {
		w.gatherUpper(dst.Data, w.to, rows, columns, false)
	} else {
		w.gatherUpper(dst.Data, w.to.transposed(), columns, rows, true)
	}
}

// gatherSquare sets dst to both triangles of Z on ascending pivots.
func (w *worker[T]) gatherSquare(dst panel.View[T], pivots []int32) {
	w.locate(&w.to, dst, len(pivots), len(pivots))
	w.gatherUpper(dst.Data, w.to, pivots, pivots, false)
	mirror(dst.Data, w.to)
}

// gatherUpper copies the entries of Z that lie on or above the diagonal, from one panel after another.
func (w *worker[T]) gatherUpper(dst []T, to offsets, rows, columns []int32, conjugate bool) {
	for len(rows) > 0 {
		p := w.plan.owner(rows[0])
		count, _ := slices.BinarySearch(rows, p.First+p.K)
		skipped, _ := slices.BinarySearch(columns, rows[0])
		w.from.rows = w.from.rows[:0]
		for _, i := range rows[:count] {
			w.from.rows = append(w.from.rows, int(i-p.First)*w.Lanes)
		}
		inTriangle := w.locateColumns(p, columns[skipped:])
		triangle, _ := w.Z.Parts(p.Panel)
		// Within the triangle, a few columns at a time go down to the last one's diagonal, and no further.
		for j := 0; j < len(w.from.columns); {
			end, depth := len(w.from.columns), count
			if j < inTriangle && columns[skipped] == rows[0] {
				end = min(inTriangle, j+lines)
				depth = end
			}
			move(dst, offsets{to.rows[:depth], to.columns[skipped+j : skipped+end]},
				triangle.Data, offsets{w.from.rows[:depth], w.from.columns[j:end]}, conjugate)
			j = end
		}
		rows, to.rows = rows[count:], to.rows[count:]
	}
}

// locateColumns lists the offsets in a panel of some of its columns, and returns how many are in its triangle.
func (w *worker[T]) locateColumns(p *topPanel, columns []int32) (inTriangle int) {
	w.from.columns = w.from.columns[:0]
	for ; inTriangle < len(columns) && columns[inTriangle] < p.First+p.K; inTriangle++ {
		w.from.columns = append(w.from.columns, w.inStair(int(columns[inTriangle]-p.First)))
	}
	triangle, later := w.Z.Parts(p.Panel)
	start, strips, place := len(triangle.Data)-len(later), w.Strips(later, int(p.K)), 0
	for _, column := range columns[inTriangle:] {
		if p.later[place] != column {
			gap, _ := slices.BinarySearch(p.later[place:min(len(p.later), place+int(column-p.later[place])+1)], column)
			place += gap
		}
		w.from.columns = append(w.from.columns, start+w.Offset(strips, 0, place))
		place++
	}
	return inTriangle
}
