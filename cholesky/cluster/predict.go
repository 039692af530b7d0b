package cluster

import (
	"fmt"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/internal/backend"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/ranks"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// A Share is what a factorization asks of one rank: the Bytes that [Factorize] allocates there, its fraction of the Work,
// and the [Traffic] that is Sent in each factorization.
type Share = ranks.Share

// A Prediction is what a factorization will cost, counted from the mapping that [Factorize] would use.
type Prediction struct {
	// Shares has an element for each rank.
	Shares []Share

	whole        cholesky.Prediction
	threads      int
	pathWork     float64
	pathMessages []int // bytes
}

// Predict counts the cost of factoring a matrix of type T on so many ranks. It needs no MPI.
// The default is one thread a rank.
func Predict[T crs.Scalar](a *cholesky.Analysis, count int, opts ...Option) (p Prediction, err error) {
	if count < 1 {
		return p, &crs.ShapeError{Reason: fmt.Sprintf("a job cannot have %d ranks", count)}
	}
	kernels, err := kernel.For[T]()
	if err != nil {
		return p, err
	}
	inner := (*symbolic.Analysis)(a)
	mapping := supernodal.NewMapping(supernodal.NewLayout(inner.Tree(), kernels.Lanes), count)
	p.threads = task.Threads(max(1, backend.Configure(config{}, opts).Threads))
	p.Shares = ranks.Shares[T](mapping, inner.Entries(), p.threads)
	p.pathWork, p.pathMessages = mapping.CriticalPath()
	for i := range p.pathMessages {
		p.pathMessages[i] *= scalar.Size[T]()
	}
	p.whole, err = cholesky.Predict[T](a)
	return p, err
}

// Seconds estimates the time of a refactorization, if every thread has a core like those of the model and messages take
// the times of its ping-pong table. It is the longer of the busiest rank's time and the critical path's.
func (p Prediction) Seconds(m *perf.Model) (float64, error) {
	whole, err := p.whole.Seconds(m)
	if err != nil {
		return 0, err
	}
	whole *= float64(m.Threads) / float64(max(1, p.threads))
	seconds := whole * p.pathWork
	for _, bytes := range p.pathMessages {
		message, err := m.PingPong.At(float64(bytes))
		if err != nil {
			return 0, err
		}
		seconds += message
	}
	for _, s := range p.Shares {
		messages, err := s.Sent.Seconds(m.PingPong)
		if err != nil {
			return 0, err
		}
		seconds = max(seconds, whole*s.Work+messages)
	}
	return seconds, nil
}
