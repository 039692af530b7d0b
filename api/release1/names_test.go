// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/cholesky/cuda"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/gemm"
	"github.com/tacho-solver/tacho/matrixmarket"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
	"github.com/tacho-solver/tacho/trisolve"
)

type scalar interface {
	float32 | float64 | complex64 | complex128
}

// A literal of holds with the key false compiles only if its other key is the constant true.
type holds map[bool]struct{}

// A type switch compiles only while its cases are distinct types.
func _(v any) {
	switch v.(type) {
	case *cholesky.Analysis,
		*cholesky.BreakdownError,
		*cholesky.Convergence,
		*cholesky.Factor[float64],
		*cholesky.FormatError,
		*cholesky.IncompleteAnalysis,
		*cholesky.IncompleteFactor[float64],
		*cholesky.Inertia,
		*cholesky.LDL[float64],
		*cholesky.Mixed[float64],
		*cholesky.MixedLDL[float64],
		*cholesky.NotConvergedError,
		*cholesky.NotPositiveDefiniteError,
		*cholesky.NotQuasiDefiniteError,
		*cholesky.NotSelectedError,
		*cholesky.Operator,
		*cholesky.Option,
		*cholesky.PatternError,
		*cholesky.Pivot,
		*cholesky.Pivoting,
		*cholesky.Prediction,
		*cholesky.Refinement,
		*cholesky.Saved[float64],
		*cholesky.Saver,
		*cholesky.Schur[float64],
		*cholesky.SelectedInverse[float64],
		*cholesky.SetError,
		*cholesky.SingularError,
		*cholesky.Solver[float64],
		*cholesky.TypeError,
		*cuda.Device,
		*cuda.Factor[float64],
		*cuda.Mixed,
		*cuda.Option,
		*cuda.Transfers,
		*cuda.UnavailableError,
		*cluster.Factor[float64],
		*cluster.Option,
		*cluster.Prediction,
		*cluster.Share,
		*cluster.Traffic,
		*cluster.Usage,
		*cluster.World,
		*crs.Dense[float64],
		*crs.LimitError,
		*crs.Matrix[float64],
		*crs.NotFiniteError,
		*crs.NotSquareError,
		*crs.NotSymmetricError,
		*crs.Pattern,
		*crs.ShapeError,
		*crs.Triangle,
		*gemm.Engine[float64],
		*gemm.Operand[float64],
		*gemm.Option,
		*gemm.PivotError,
		*gemm.Side,
		*gemm.Triangular[float64],
		*matrixmarket.Field,
		*matrixmarket.Format,
		*matrixmarket.Header,
		*matrixmarket.Option,
		*matrixmarket.ParseError,
		*matrixmarket.Reader,
		*matrixmarket.Symmetry,
		*ordering.Block,
		*ordering.Method,
		*ordering.Option,
		*ordering.OptionError,
		*ordering.Ordering,
		*ordering.PermutationError,
		*perf.Bound,
		*perf.Device,
		*perf.FormatError,
		*perf.Limit,
		*perf.Model,
		*perf.Options,
		*perf.Point,
		*perf.Stream,
		*perf.Table,
		*perf.Traffic,
		*perf.Work,
		*trisolve.Compressed[float64],
		*trisolve.Option,
		*trisolve.SingularError,
		*trisolve.Supernodal[float64]:
	}
}
