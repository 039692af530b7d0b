package ranks

import (
	"fmt"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/perf"
)

// A Prediction is what a Cholesky factorization will cost, counted from its mapping.
type Prediction struct {
	// Shares has an element for each rank.
	Shares []Share

	whole        cholesky.Prediction
	threads      int
	pathWork     float64
	pathMessages []int // bytes
}

// Predict counts the cost on so many ranks, for a matrix that is whole on rank 0 or that [Deal] deals out.
func Predict[T crs.Scalar](a *cholesky.Analysis, count, threads int, scattered bool) (p Prediction, err error) {
	if count < 1 {
		return p, &crs.ShapeError{Reason: fmt.Sprintf("a job cannot have %d ranks", count)}
	}
	kernels, err := kernel.For[T]()
	if err != nil {
		return p, err
	}
	inner := (*symbolic.Analysis)(a)
	mapping := supernodal.NewMapping(supernodal.NewLayout(inner.Tree(), kernels.Lanes), count)
	rowEnds, ends := []int(nil), allOnFirst(count)
	if scattered {
		rowEnds, ends = endsOf(inner.Pattern(), count)
	}
	p.threads, p.Shares = threads, sharesOf[T](mapping, definite.NewAssigner(mapping).Loads, inner.Entries(), ends, threads, 1)
	for rank, rows, entries := 0, 0, 0; rank < len(rowEnds); rank++ {
		p.Shares[rank].Bytes += rowBytes[T](rowEnds[rank]-rows, ends[rank]-entries)
		rows, entries = rowEnds[rank], ends[rank]
	}
	p.pathWork, p.pathMessages = mapping.CriticalPath()
	for i := range p.pathMessages {
		p.pathMessages[i] *= scalar.Size[T]()
	}
	p.whole, err = cholesky.Predict[T](a)
	return p, err
}

// rowBytes returns the memory of a rank's rows and of their vectors, without the other rows that they touch.
func rowBytes[T crs.Scalar](rows, entries int) int64 {
	return int64(rows)*int64(20+2*scalar.Size[T]()) + int64(entries)*int64(8+scalar.Size[T]())
}

// Seconds is the longer of the busiest rank's time and the critical path's.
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
