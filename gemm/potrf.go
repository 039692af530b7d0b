package gemm

import (
	"cmp"
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// POTRF overwrites one triangle of a Hermitian positive definite A with its Cholesky factor: U in A = U'U, or
// L in A = LL'. The other triangle is neither read nor written. A matrix that is not positive definite gives a
// [*PivotError], and is left half factored.
func (e *Engine[T]) POTRF(ctx context.Context, a crs.Dense[T], stored crs.Triangle) error {
	if err := cmp.Or(validate(a), checkTriangle(stored)); err != nil {
		return err
	}
	if a.Rows != a.Cols {
		return &crs.NotSquareError{Rows: a.Rows, Cols: a.Cols}
	}
	u := Plain(a).view()
	if stored == crs.Lower { // the transpose of A is transpose(L)' transpose(L)
		u = u.transpose()
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var s schedule[T]
	tiles := e.squareTiles(a.Rows)
	n := tiles.len()
	last := slices.Repeat([]int32{task.None}, n*n)
	for p := range n {
		pivots := tiles.at(p)
		k := pivots.len()
		last[p*n+p] = s.add(k*k*k/3, func(w *worker[T]) {
			if done := w.factor(u.block(pivots, pivots)); done < k {
				stop(&PivotError{Row: pivots.lo + done})
			}
		}, last[p*n+p])
		for j := p + 1; j < n; j++ {
			last[p*n+j] = s.add(k*k*tiles.at(j).len(), func(w *worker[T]) { w.solveRows(u, pivots, tiles.at(j)) }, last[p*n+p], last[p*n+j])
		}
		for i := p + 1; i < n; i++ {
			for j := i; j < n; j++ {
				rows, cols := tiles.at(i), tiles.at(j)
				last[i*n+j] = s.add(2*k*rows.len()*cols.len(), func(w *worker[T]) {
					w.updateTile(u, rows, cols, -1, u.rowsOf(pivots).adjoint(), 1)
				}, last[p*n+i], last[p*n+j], last[i*n+j])
			}
		}
	}
	if e.run(ctx, &s) != nil {
		return context.Cause(ctx)
	}
	return nil
}

// solveRows finishes the given columns of the rows whose triangle is factored.
func (w *worker[T]) solveRows(u view[T], pivots, cols span) {
	w.solve(triangle[T]{view: u.block(pivots, pivots).adjoint()}, u.block(pivots, cols))
}

// factor is the serial POTRF of an upper triangle. It returns the number of pivots that were positive.
func (w *worker[T]) factor(u view[T]) int {
	for lo := 0; lo < u.rows; lo += panelRows {
		pivots := span{lo, min(u.rows, lo+panelRows)}
		if done := w.factorPanel(u.block(pivots, pivots)); done < pivots.len() {
			return lo + done
		}
		if rest := (span{pivots.hi, u.rows}); rest.len() > 0 {
			w.solveRows(u, pivots, rest)
			w.updateTile(u, rest, rest, -1, u.rowsOf(pivots).adjoint(), 1)
		}
	}
	return u.rows
}

func (w *worker[T]) factorPanel(u view[T]) int {
	k := u.rows
	square := w.Strips(room(&w.left, k*w.RoundUp(k)), k)
	clear(square.Data[:k*w.RoundUp(k)])
	for i := range k {
		for j := i; j < k; j++ {
			square.Data[w.Offset(square, i, j)] = u.data[u.index(i, j)]
		}
	}
	done := w.Factor(square, k, k)
	for i := 0; i < k && done == k; i++ {
		u.data[u.index(i, i)] = 1 / square.Data[w.Offset(square, i, i)]
		for j := i + 1; j < k; j++ {
			u.data[u.index(i, j)] = square.Data[w.Offset(square, i, j)]
		}
	}
	return done
}
