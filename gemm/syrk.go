package gemm

import (
	"cmp"
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	// defaultTile is the edge at which a tile's packing costs a few per cent of its arithmetic.
	defaultTile = 384
	// squareEdge is the largest triangle that is computed as a square, of which half is thrown away.
	squareEdge = 48
)

// SYRK sets one triangle of C to that of alpha A A' + beta C, and leaves the other alone. For a complex type that is
// BLAS's HERK: alpha and beta must be real, and the diagonal comes out real.
func (e *Engine[T]) SYRK(ctx context.Context, c crs.Dense[T], triangle crs.Triangle, alpha T, a Operand[T], beta T) error {
	if err := cmp.Or(validate(c, a.stored), checkTriangle(triangle)); err != nil {
		return err
	}
	left, out := a.view(), Plain(c).view()
	if out.rows != left.rows || out.cols != left.rows {
		return shapeErrorf("a %d x %d matrix is not the product of a %d x %d and its transpose", out.rows, out.cols, left.rows, left.cols)
	}
	if !isReal(alpha) || !isReal(beta) {
		return shapeErrorf("alpha and beta must be real, for the result to be Hermitian")
	}
	if triangle == crs.Lower { // the transpose of C is conj(A) conj(A)'
		out, left.conjugate = out.transpose(), !left.conjugate
	}
	var s schedule[T]
	tiles := e.squareTiles(out.rows)
	for i := range tiles.len() {
		for j := i; j < tiles.len(); j++ {
			rows, cols := tiles.at(i), tiles.at(j)
			s.add(2*rows.len()*cols.len()*left.cols, func(w *worker[T]) { w.updateTile(out, rows, cols, alpha, left, beta) })
		}
	}
	return e.run(ctx, &s)
}

func (e *Engine[T]) squareTiles(n int) cut {
	if e.tile > 0 {
		return newCut(n, e.tile)
	}
	return newCut(n, defaultTile)
}

// updateTile is the serial SYRK on a tile of the upper triangle, which is on the diagonal or wholly above it.
func (w *worker[T]) updateTile(c view[T], rows, cols span, alpha T, a view[T], beta T) {
	n := rows.len()
	switch {
	case rows != cols:
		w.multiply(c.block(rows, cols), alpha, a.rowsOf(rows), a.rowsOf(cols).adjoint(), beta)
	case n > squareEdge:
		middle := rows.lo + (n/2+squareEdge-1)/squareEdge*squareEdge
		first, second := span{rows.lo, middle}, span{middle, rows.hi}
		w.updateTile(c, first, first, alpha, a, beta)
		w.updateTile(c, first, second, alpha, a, beta)
		w.updateTile(c, second, second, alpha, a, beta)
	default:
		square, tile := view[T]{data: room(&w.tile, n*n), rows: n, cols: n, down: n, across: 1}, c.block(rows, rows)
		w.multiply(square, alpha, a.rowsOf(rows), a.rowsOf(rows).adjoint(), 0)
		for i := range n {
			for j := i; j < n; j++ {
				sum := square.data[i*n+j]
				if beta != 0 {
					sum += beta * tile.data[tile.index(i, j)]
				}
				tile.data[tile.index(i, j)] = sum
			}
			tile.data[tile.index(i, i)] = scalar.FromReal[T](scalar.Re(tile.at(i, i)))
		}
	}
}
