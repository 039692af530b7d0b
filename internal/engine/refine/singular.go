package refine

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/tacho-solver/tacho/internal/graph"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Singularity that the pivots hide. A solve with a random vector is a step of inverse iteration on the equilibrated matrix.
// If it grows at all suspiciously, a second step starts from what is by then nearly a null vector, and its solution is
// asked whether it means anything: whether x'Ax stands above its own rounding errors, and is what the factor made of it.
// Unless the matrix is Hermitian, an adjoint solve between the two finds a left null vector y, and y'Ax is asked.

const (
	// suspicious is the growth of the first step, times the roundoff, from which a second is taken. A singular matrix
	// stays under it only if the random vector is orthogonal to its null space to six digits.
	suspicious = 1e-7
	// trusted is the condition, times the roundoff, under which no matrix is called singular: 2e12 in double precision.
	trusted = 0x1p-12
)

// evidence is what one solution tells of its matrix. Norms are those of the equilibrated system.
type evidence struct {
	condition float64 // |w| / |b|, which is at most the condition number
	residual  float64 // |r| / |b|
	// cancellation is |x|'w / |x'b|, and mismatch is |x'r| / |x'b|. No scaling changes them.
	cancellation, mismatch float64
}

// weigh reads the last measurement, of one column, on some rows. The left vector is x or, failing symmetry, the scaled b.
func (g *gauge[T]) weigh(x, b crs.Dense[T], rows []int32) evidence {
	var unit, xUnit, rs, bs, ws, xw float64
	var xb, xr complex128
	for _, i := range rows {
		unit, xUnit = max(unit, g.d[i]*scalar.Abs(b.Data[int(i)*b.Stride])), max(xUnit, scalar.Abs(x.Data[int(i)*x.Stride])/g.d[i])
	}
	scaled := func(z T, by, unit float64) complex128 {
		return complex(real(scalar.Complex(z))*by/unit, imag(scalar.Complex(z))*by/unit)
	}
	modulus := func(z complex128) float64 {
		if scalar.IsComplex[T]() {
			return cmplx.Abs(z)
		}
		return math.Abs(real(z))
	}
	for _, i := range rows {
		d := g.d[i]
		ri, bi, wi := scaled(g.residual.Data[i], d, unit), scaled(b.Data[int(i)*b.Stride], d, unit), g.sizes[i]*d/unit
		xi := cmplx.Conj(bi)
		if g.Hermitian {
			xi = cmplx.Conj(scaled(x.Data[int(i)*x.Stride], 1/d, xUnit))
		}
		rs, bs, ws = rs+real(ri*cmplx.Conj(ri)), bs+real(bi*cmplx.Conj(bi)), ws+wi*wi
		xb, xr, xw = xb+xi*bi, xr+xi*ri, xw+modulus(xi)*wi
	}
	return evidence{math.Sqrt(ws / bs), math.Sqrt(rs / bs), xw / cmplx.Abs(xb), cmplx.Abs(xr) / cmplx.Abs(xb)}
}

// peak returns the largest entry of a solution in the system whose columns are scaled by d, and its row.
func peak[T scalar.Number](x []T, d []float64) (growth float64, row int) {
	isComplex := scalar.IsComplex[T]()
	for i, entry := range x {
		if size := scalar.Taxicab(entry, isComplex); size > growth*d[i] {
			growth, row = size/d[i], i
		}
	}
	return growth, row
}

// feedBack sets b to the right-hand side of the next step of inverse iteration, whose rows are scaled as x's columns were.
func feedBack[T scalar.Number](b, x []T, d []float64) {
	growth, _ := peak(x, d)
	for i, entry := range x {
		z, by := scalar.Complex(entry), growth*d[i]
		b[i] = scalar.From[T](complex(real(z)/by/d[i], imag(z)/by/d[i]))
	}
}

// isNull reports whether the solution is nearly a null vector. Single precision has less room between an ordinary
// condition and a hopeless one.
func isNull[T scalar.Number](e evidence) bool {
	hopeless := 1. / 64
	if scalar.IsSingle[T]() {
		hopeless = 1. / 4
	}
	return e.mismatch > 1./4 || e.cancellation*scalar.Roundoff[T]() > hopeless
}

// NullRow returns the row in which a near null vector of a square matrix is largest, or -1 unless the matrix is singular
// to rounding. It takes one solve, and a second and a residual if the matrix is ill-conditioned.
// A Hermitian matrix needs no solveAdjoint.
func (c Checker[T]) NullRow(ctx context.Context, solve, solveAdjoint Solver[T]) (row int, err error) {
	n, _ := c.Dims()
	block, reals, lent := take[T](c.Space, n, 1, 2*n+2)
	defer lent.release()
	x, d := vectors.Vector(block), c.scale(reals[:n])
	c.eachRows(func(lo, hi int) {
		rng := rand.NewPCG(uint64(lo), 3)
		for i := lo; i < hi; i++ {
			x.Data[i] = scalar.FromReal[T](float64(int64(rng.Uint64())) * 0x1p-62 / d[i])
		}
	})
	var b crs.Dense[T]
	if err = solve(ctx, x, x); err == nil {
		columns, growth := c.columnScale(d), 0.0
		if growth, row = peak(x.Data, columns); growth*math.Sqrt(float64(len(d)))*scalar.Roundoff[T]() < suspicious {
			return -1, nil
		}
		b = crs.NewDense[T](n, 1)
		if feedBack(b.Data, x.Data, columns); !c.Hermitian {
			err = solveAdjoint(ctx, x, b)
			feedBack(b.Data, x.Data, d)
		}
		if err == nil {
			err = solve(ctx, x, b)
		}
	}
	if errors.Is(err, factor.ErrOverflow) {
		return row, nil
	} else if err != nil {
		return -1, err
	}
	g := c.gauge(1)
	defer g.Space.release()
	g.d = d
	g.measure(x, b)
	e := g.weigh(x, b, graph.Identity(n))
	e.cancellation = min(e.cancellation, e.condition)
	switch u := scalar.Roundoff[T](); {
	case e.condition*u < trusted:
		return -1, nil
	case !scalar.IsFinite(e.condition), isNull[T](e), e.condition*u > 1./4 && e.cancellation*u > trusted/16:
		return row, nil
	}
	return -1, nil // ill-conditioned only as it is scaled
}

// RelativeResidual returns |b - Ax| / |b| in the 2-norm of the equilibrated system.
func (c Checker[T]) RelativeResidual(x, b []T) float64 {
	g := c.gauge(1)
	defer g.Space.release()
	g.d = c.scale(nil)
	g.measure(vectors.Vector(x), vectors.Vector(b))
	return g.weigh(vectors.Vector(x), vectors.Vector(b), graph.Identity(len(b))).residual
}
