package leastsquares

// The triangle R of a QR factorization, without its Q: R'R = B'B + E, on the assembly tree of the normal equations. Each
// front rotates its children's rows and its own rows of B into a triangle (George and Heath, 1980; Liu, 1986). Nothing is
// squared, so a correction with R leaves a share of about the condition in roundoffs (Bjorck, 1987).

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// batchRows, at least, make a triangle of their own before they join the front's, so that errors grow slowly with the rows.
const batchRows = 1024

// A triangle has row k from its diagonal on, or nil.
type triangle[W crs.Scalar] [][]W

// add rotates a row, which is the end of one of the front, until it is zero or finds a free place. It reports the latter.
func (r triangle[W]) add(row []W) (kept bool) {
	for ; len(row) > 0; row = row[1:] {
		if row[0] == 0 {
			continue
		}
		own := r[len(r)-len(row)]
		if own == nil {
			r[len(r)-len(row)] = row
			return true
		}
		length := scalar.FromReal[W](math.Hypot(scalar.Abs(own[0]), scalar.Abs(row[0])))
		rotate(own, row, own[0]/length, row[0]/length)
	}
	return false
}

func rotate[W crs.Scalar](x, y []W, c, s W) {
	y, conjC, conjS := y[:len(x)], scalar.Conj(c), scalar.Conj(s)
	for k, a := range x {
		x[k], y[k] = conjC*a+conjS*y[k], c*y[k]-s*a
	}
}

// take adds the rows of another triangle, and empties that.
func (r triangle[W]) take(other triangle[W]) {
	for _, row := range other {
		r.add(row)
	}
	clear(other)
}

// A rotated is R for a matrix of type T. W is that in double precision, since a row of R meets very many rotations.
type rotated[T, W crs.Scalar] struct {
	tree  *symbolic.Tree
	later []int32 // the tree's Columns
	rows  [][]W   // by pivots
}

// triangulate returns the inverse of R'R, with a shift added to E.
func triangulate[T, W crs.Scalar](ctx context.Context, t *tall[T], tree *symbolic.Tree, shift float64, maxMemory int64) (refine.Solver[T], error) {
	const frontCopies = 3 // a front, a batch, and the children's rows
	widest := 0
	for s := range int32(tree.Len()) {
		k, m := tree.Size(s)
		widest = max(widest, k+m)
	}
	if err := engine.CheckMemory("the triangle of QR", int64(tree.Entries()+frontCopies*symbolic.FrontEntries(widest, 0))*int64(scalar.Size[W]()), maxMemory); err != nil {
		return nil, err
	}
	n := len(tree.Perm)
	r := &rotated[T, W]{tree, tree.Columns(), make([][]W, n)}
	start, columns := t.b.Matrix.Pattern().Arrays()
	pivot, place, leads := make([]int32, n), make([]int, n), slices.Repeat([]int32{int32(n)}, len(start)-1)
	for k, j := range tree.Perm {
		pivot[j] = int32(k)
	}
	for i := range leads {
		for _, j := range columns[start[i]:start[i+1]] {
			leads[i] = min(leads[i], pivot[j])
		}
	}
	first, led := graph.GroupInto(nil, nil, leads, n+1)
	left := make([]triangle[W], tree.Len())
	for s := range int32(tree.Len()) {
		k, m := tree.Size(s)
		lo, front, batch, spare := int(tree.First[s]), make(triangle[W], k+m), make(triangle[W], k+m), []W(nil)
		// blank returns zeros for a row from a place on, and put adds them once they are filled.
		blank := func(from int) []W {
			if len(spare) < k+m-from {
				spare = make([]W, k+m-from)
			}
			spare = spare[len(spare)-(k+m-from):]
			clear(spare)
			return spare
		}
		put := func(into triangle[W]) {
			if into.add(spare) {
				spare = nil
			}
		}
		for at := range k + m {
			place[tree.Perm[r.column(s, at)]] = at
		}
		for _, child := range tree.Children(s) {
			places := tree.InParent(child)
			for q, from := range left[child] {
				if from == nil || ctx.Err() != nil {
					continue
				}
				row := blank(int(places[q]))
				for p, entry := range from {
					row[places[q+p]-places[q]] = entry
				}
				put(front)
			}
			left[child] = nil
		}
		for count, i := range led[first[lo]:first[lo+k]] {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			lead := int(leads[i]) - lo
			row := blank(lead)
			for p := start[i]; p < start[i+1]; p++ {
				row[place[columns[p]]-lead] = scalar.From[W](scalar.Complex(t.b.Values()[p]))
			}
			if put(batch); (count+1)%max(batchRows, k+m) == 0 {
				front.take(batch)
			}
		}
		for at := range k {
			if added := t.diagonal[tree.Perm[lo+at]] + shift; added > 0 {
				blank(at)[0] = scalar.FromReal[W](math.Sqrt(added))
				put(batch)
			}
		}
		front.take(batch)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(front[:k], func(row []W) bool { return row == nil }) {
			return nil, factor.ErrFactorOverflow
		}
		left[s] = front[copy(r.rows[lo:], front[:k]):]
	}
	return r.invert, nil
}

// column returns the pivot at a place of a front.
func (r *rotated[T, W]) column(s int32, at int) int32 {
	if k, _ := r.tree.Size(s); at >= k {
		return r.later[r.tree.RelStart[s]+at-k]
	}
	return r.tree.First[s] + int32(at)
}

func (r *rotated[T, W]) invert(ctx context.Context, x, y crs.Dense[T]) error {
	t, z := r.tree, make([]W, len(r.rows))
	for j := 0; j < y.Cols && ctx.Err() == nil; j++ {
		for k, i := range t.Perm {
			z[k] = scalar.From[W](scalar.Complex(y.Data[int(i)*y.Stride+j]))
		}
		scalar.Conjugate(z) // which makes the adjoint a transpose
		for s := range t.Len() {
			end, later := int(t.First[s+1]), r.later[t.RelStart[s]:t.RelStart[s+1]]
			for k := int(t.First[s]); k < end; k++ {
				row := r.rows[k]
				z[k] /= row[0]
				for p, entry := range row[1 : end-k] {
					z[k+1+p] -= entry * z[k]
				}
				for p, entry := range row[end-k:] {
					z[later[p]] -= entry * z[k]
				}
			}
		}
		scalar.Conjugate(z)
		for s := t.Len() - 1; s >= 0; s-- {
			end, later := int(t.First[s+1]), r.later[t.RelStart[s]:t.RelStart[s+1]]
			for k := end - 1; k >= int(t.First[s]); k-- {
				row, sum := r.rows[k], z[k]
				for p, entry := range row[1 : end-k] {
					sum -= entry * z[k+1+p]
				}
				for p, entry := range row[end-k:] {
					sum -= entry * z[later[p]]
				}
				z[k] = sum / row[0]
			}
		}
		for k, i := range t.Perm {
			x.Data[int(i)*x.Stride+j] = scalar.From[T](scalar.Complex(z[k]))
		}
	}
	return ctx.Err()
}
