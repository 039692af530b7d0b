package cluster

import (
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/internal/backend"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// A Share is what a factorization asks of one rank: the Bytes that [Factorize] allocates there, its fraction of the Work,
// and the [Traffic] that is Sent in each factorization.
type Share = ranks.Share

// A Prediction is what a factorization will cost, counted from the mapping that [Factorize] would use. Its field Shares
// has a [Share] for each rank.
type Prediction ranks.Prediction

// Predict counts the cost of factoring a matrix of type T on so many ranks. It needs no MPI.
// The default is one thread a rank.
func Predict[T crs.Scalar](a *cholesky.Analysis, count int, opts ...Option) (Prediction, error) {
	p, err := ranks.Predict[T](a, count, task.Threads(max(1, backend.Configure(config{}, opts).Threads)), false)
	return Prediction(p), err
}

// Seconds estimates the time of a refactorization, if every thread has a core like those of the model and messages take
// the times of its ping-pong table. It is the longer of the busiest rank's time and the critical path's.
func (p Prediction) Seconds(m *perf.Model) (float64, error) { return ranks.Prediction(p).Seconds(m) }
