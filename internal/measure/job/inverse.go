package job

import (
	"context"
	"math"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// invert computes the entries of the inverse that --entries asks for. A solve checks the factor.
func (j *typed[T]) invert(ctx context.Context) error {
	var whole *cholesky.SelectedInverse[T] // nil for the diagonal alone
	var diagonal []T
	f, quality, err := j.factorAndSolve(ctx, func(f *tacho.Factor[T]) error {
		return j.repeat(1, func() (err error) {
			switch {
			case j.Entries == "diagonal":
				diagonal, err = handleOf(f).InvertDiagonal(ctx)
			case whole == nil:
				whole, err = f.SelectedInverse(ctx)
			default:
				err = whole.Update(ctx)
			}
			return err
		})
	})
	if j.hash = ""; err == nil && whole != nil { // that was the solution's
		diagonal, err = whole.Diagonal()
	}
	if err == nil {
		err = j.run.Extend(ctx, engine.Checking, func(ctx context.Context) error { return j.checkDiagonal(ctx, f, diagonal) })
	}
	if err == nil {
		err = j.conclude(ctx, vectors.Vector(diagonal), quality, engine.Tolerance[T]())
	}
	switch {
	case err != nil || j.Output == "":
		return err
	case whole == nil:
		return j.write(ctx, j.Output, vectors.Vector(diagonal))
	}
	return j.writeSelected(ctx, whole)
}

// checkedRows of the diagonal are computed again, by solves. They are spread over the order of elimination from its
// start, where the recurrence ends and its errors have gathered.
const checkedRows = 8

func (j *typed[T]) checkDiagonal(ctx context.Context, f *tacho.Factor[T], diagonal []T) error {
	var trace, gap float64
	for _, x := range diagonal {
		trace += scalar.Re(x)
	}
	perm := handleOf(f).Analysis.Tree().Perm
	x := crs.NewDense[T](len(perm), min(len(perm), checkedRows))
	row := func(c int) int { return int(perm[c*(len(perm)/x.Cols)]) }
	for c := range x.Cols {
		x.Data[row(c)*x.Stride+c] = 1
	}
	if err := f.SolveMany(ctx, x, x); err != nil {
		return err
	}
	for c := range x.Cols {
		gap = max(gap, scalar.Abs(x.Data[row(c)*x.Stride+c]/diagonal[row(c)]-1))
	}
	j.run.Notef("inverse", "trace %.12g; %d diagonal entries are within %.1e of solves", trace, x.Cols, gap)
	if !(gap <= math.Sqrt(engine.Tolerance[T]())) {
		j.run.Warnf(factor.Inaccurate, "the inverse's diagonal differs from solves by a relative %.1e: the matrix is too ill-conditioned for this precision", gap)
	}
	if !math.IsInf(trace, 0) {
		j.run.InverseTrace = &trace
	}
	return nil
}

func (j *typed[T]) writeSelected(ctx context.Context, z *cholesky.SelectedInverse[T]) (err error) {
	var lower *crs.Matrix[T]
	switch p := j.a.Matrix.Pattern(); {
	case j.Entries == "factor":
		lower, err = z.Lower()
	case j.a.Triangle == crs.Upper:
		lower, err = z.On(p.Transpose())
	default:
		lower, err = z.On(p.Triangle(crs.Lower, 0))
	}
	if err != nil {
		return err
	}
	symmetry := matrixmarket.Symmetric
	if scalar.IsComplex[T]() {
		symmetry = matrixmarket.Hermitian
	}
	return WriteMatrix(ctx, j.Out, j.Output, lower, matrixmarket.WithSymmetry(symmetry), matrixmarket.WithTriangle(crs.Lower))
}
