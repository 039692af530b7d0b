package cholesky

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/tally"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// A Prediction is what a factorization will cost, counted from its analysis. It holds no reference to that.
type Prediction struct {
	// Bytes is what [Factorize] allocates: the factor, its plans and its workspaces. [WithMaxMemory] limits it.
	Bytes int64

	effort [12]tally.Count // an array, since the released type is comparable
}

// Predict counts the cost of factoring a matrix of type T on this analysis, before any number is touched.
func Predict[T crs.Scalar](a *Analysis, opts ...Option) (Prediction, error) {
	if a == nil {
		return Prediction{}, &crs.ShapeError{Reason: "the analysis is nil"}
	}
	kernels, err := kernel.For[T]()
	if err != nil {
		return Prediction{}, err
	}
	bytes := definite.Bytes[T](supernodal.NewLayout(a.inner().Tree(), kernels.Lanes), task.Threads(configure(opts).Threads))
	p := Prediction{Bytes: bytes}
	copy(p.effort[:], method.Forecast[T](a.inner(), factor.Cholesky, 1)[engine.Refactoring])
	return p, nil
}

// Seconds returns the time of a refactorization on the machine, and the threads, of a model. Unlike a bound, it is an
// estimate of what will be measured. It is best with a model from tacho.LoadModel or tacho perf, and else tends to be short.
func (p Prediction) Seconds(m *perf.Model) (seconds float64, err error) {
	if m == nil {
		return 0, perf.ErrEmptyTable
	}
	return engine.Effort(p.effort[:]).Seconds(m, max(1, m.Threads))
}
