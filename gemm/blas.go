package gemm

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/tacho-solver/tacho/crs"
)

// NewBLAS returns gonum's BLAS with Dgemm, Dsyrk and Dtrsm replaced, for users to pass to blas64.Use.
// A call goes to gonum's routine where that is faster: if it is small or thin, or A is mostly zeros. As BLAS has no
// errors, so does a call that an [Engine] would refuse, and gonum panics on a wrong shape.
func NewBLAS(opts ...Option) (blas.Float64, error) {
	engine, err := New[float64](opts...)
	if err != nil {
		return nil, err
	}
	if engine.kernels.Name == "go" { // the portable kernels lose to gonum's assembly
		return gonum.Implementation{}, nil
	}
	return implementation{engine: engine}, nil
}

type implementation struct {
	gonum.Implementation
	engine *Engine[float64]
}

// operand returns the rows x cols operand that BLAS's arguments describe. An illegal flag gives one that is refused.
func operand(t blas.Transpose, rows, cols int, data []float64, stride int) Operand[float64] {
	switch t {
	case blas.NoTrans:
		return Plain(dense(rows, cols, data, stride))
	case blas.Trans, blas.ConjTrans:
		return Transposed(dense(cols, rows, data, stride))
	}
	return Plain(dense(-1, -1, nil, 0))
}

func dense(rows, cols int, data []float64, stride int) crs.Dense[float64] {
	return crs.Dense[float64]{Rows: rows, Cols: cols, Stride: stride, Data: data}
}

func storedTriangle(ul blas.Uplo) crs.Triangle {
	switch ul {
	case blas.Upper:
		return crs.Upper
	case blas.Lower:
		return crs.Lower
	}
	return 0
}

func (impl implementation) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !gemmPays(tA, tB, m, n, k) || mostlyZero(blas.All, tA, m, k, a, lda) ||
		impl.engine.GEMM(context.Background(), dense(m, n, c, ldc), alpha, operand(tA, m, k, a, lda), operand(tB, k, n, b, ldb), beta) != nil {
		impl.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (impl implementation) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if !syrkPays(tA, n, k) || mostlyZero(blas.All, tA, n, k, a, lda) ||
		impl.engine.SYRK(context.Background(), dense(n, n, c, ldc), storedTriangle(ul), alpha, operand(tA, n, k, a, lda), beta) != nil {
		impl.Implementation.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

func (impl implementation) Dtrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	side, order := Left, m
	if s == blas.Right {
		side, order = Right, n
	}
	legal := (s == blas.Left || s == blas.Right) && (d == blas.Unit || d == blas.NonUnit)
	// With alpha zero, BLAS does not read A.
	if !trsmPays(s, m, n) || !legal || alpha == 0 || mostlyZero(ul, tA, order, order, a, lda) ||
		impl.engine.TRSM(context.Background(), dense(m, n, b, ldb), alpha, side,
			Triangular[float64]{Operand: operand(tA, order, order, a, lda), Stored: storedTriangle(ul), Unit: d == blas.Unit}) != nil {
		impl.Implementation.Dtrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}
