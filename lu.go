package tacho

import (
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/graph"
)

// LUParts are an LU factorization as matrices. With i = Rows[k] and j = Cols[l],
//
//	RowScale[i] * A[i, j] * ColScale[j] = (L U + Below)[k, l]
//
// L is lower triangular, U is upper triangular with a unit diagonal, and both keep to the diagonal blocks.
// Below holds the entries to the left of those blocks. The scales are powers of two.
type LUParts[T crs.Scalar] struct {
	L, U, Below        *crs.Matrix[T]
	Rows, Cols         []int
	RowScale, ColScale []float64
	// BlockEnds are one past the last row of each diagonal block.
	BlockEnds []int

	_ struct{}
}

// parted is an LU engine. Naming the engine itself would have every importer compile it again.
type parted[T crs.Scalar] interface {
	Explicit() (l, u, below *crs.Matrix[T], err error)
	Orders() (rows, cols, blockEnds []int32)
	Scale() []float64
	ColumnScale() []float64
}

// LUParts returns a copy of L, U, the permutations and the scales. It takes an LU factor in memory, not in mixed precision.
func (f *Factor[T]) LUParts() (*LUParts[T], error) {
	return engine.Use(&f.open().Factor.Factor, "only an LU factor in memory, not in mixed precision, has these parts", func(e parted[T]) (p *LUParts[T], err error) {
		rows, cols, ends := e.Orders()
		p = &LUParts[T]{Rows: graph.Widen(rows), Cols: graph.Widen(cols), BlockEnds: graph.Widen(ends),
			RowScale: slices.Clone(e.Scale()), ColScale: e.ColumnScale()}
		p.L, p.U, p.Below, err = e.Explicit()
		return p, err
	})
}
