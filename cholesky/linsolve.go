package cholesky

// Adapters to the iterative solvers of gonum's package linsolve, which this one need not import.

import (
	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

// PreconSolve returns any factor's solve as the preconditioner of gonum's iterative solvers.
// The factor is symmetric, so trans changes nothing.
func PreconSolve(f Solver[float64]) func(dst *mat.VecDense, trans bool, rhs mat.Vector) error {
	return func(dst *mat.VecDense, _ bool, rhs mat.Vector) error { return SolveVecTo(f, dst, rhs) }
}

// An Operator is a symmetric matrix as gonum's iterative solvers take it.
type Operator struct{ system refine.System[float64] }

// NewOperator returns the operator of a, which it keeps. It obeys [WithTriangle], and without that checks that a
// is symmetric.
func NewOperator(a *crs.Matrix[float64], opts ...Option) (*Operator, error) {
	c := configure(opts)
	if err := c.CheckShape(a.Pattern()); err != nil {
		return nil, err
	}
	o := &Operator{refine.Hermitian(a, c.Triangle)}
	if err := o.system.Check(c.Threads); err != nil {
		return nil, err
	}
	return o, nil
}

// MulVecTo sets dst = A x, whatever trans is. An empty dst is resized. As gonum does, it panics on a wrong length.
func (o *Operator) MulVecTo(dst *mat.VecDense, _ bool, x mat.Vector) {
	n, _ := o.system.Matrix.Dims()
	if x.Len() != n || !dst.IsEmpty() && dst.Len() != n {
		panic(mat.ErrShape)
	}
	if n == 0 {
		return
	}
	if dst.IsEmpty() {
		dst.ReuseAsVec(n)
	}
	dense, isDense := x.(*mat.VecDense)
	if !isDense || vectors.Overlap(fromVector(dst.RawVector()), fromVector(dense.RawVector())) {
		dense = mat.NewVecDense(n, mat.Col(nil, 0, x))
	}
	dst.Zero()
	o.system.Subtract(fromVector(dst.RawVector()), fromVector(dense.RawVector()), 1)
	dst.ScaleVec(-1, dst)
}
