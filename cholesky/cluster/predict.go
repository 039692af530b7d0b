package cluster

import (
	"fmt"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/numeric"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/task"
	"github.com/tacho-solver/tacho/perf"
)

// A Share is what a factorization asks of one rank.
type Share struct {
	// Bytes is what [Factorize] allocates there: its part of the factor, the buffers, the plans and the workspaces.
	Bytes int64
	// Work is its fraction of the arithmetic.
	Work float64
	// Sent is its traffic in each factorization.
	Sent Traffic

	_ struct{}
}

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
func Predict[T crs.Scalar](a *cholesky.Analysis, ranks int, opts ...Option) (p Prediction, err error) {
	if ranks < 1 {
		return p, &crs.ShapeError{Reason: fmt.Sprintf("a job cannot have %d ranks", ranks)}
	}
	kernels, err := kernel.For[T]()
	if err != nil {
		return p, err
	}
	inner := (*symbolic.Analysis)(a)
	mapping := supernodal.NewMapping(supernodal.NewLayout(inner.Tree(), kernels.Lanes), ranks)
	p.threads = task.Threads(max(1, configure(opts).threads))
	p.Shares = sharesOf[T](mapping, inner.Entries(), p.threads)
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

func sharesOf[T crs.Scalar](m *supernodal.Mapping, entries *symbolic.Entries, threads int) []Share {
	const (
		bytesPerSupernode = 48 // its interval, its place in the rank's tree, and those of its update and right-hand sides
		bytesPerEntry     = 8
	)
	size, n := int64(scalar.Size[T]()), int64(len(m.Perm))
	everywhere := int64(numeric.WorkspaceSize(m.Layout, threads))*size + m.Bytes() + int64(m.Len())*bytesPerSupernode + n*(4+size)
	shares, elements, total := make([]Share, m.Ranks), m.Elements(), 0.0
	for _, cycles := range m.Cycles {
		total += cycles
	}
	var staging int64
	for rank, load := range numeric.Loads(m) {
		s := &shares[rank]
		s.Bytes, s.Work = everywhere+int64(elements[rank]+load.Buffers())*size, m.Cycles[rank]/max(1, total)
		s.Sent.Messages, s.Sent.Bytes = int64(load.Messages), int64(load.Sent)*size
		if rank > 0 {
			values := int64(countEntries(m, entries, rank))
			s.Bytes += m.Tree.Bytes() + 4*n + values*(bytesPerEntry+size)
			staging = max(staging, values*size)
			shares[0].Sent.Messages += min(1, values)
			shares[0].Sent.Bytes += values * size
		}
	}
	shares[0].Bytes += staging
	return shares
}

func countEntries(m *supernodal.Mapping, entries *symbolic.Entries, rank int) (count int) {
	m.Pivots(int32(rank), func(lo, hi int32) { count += len(entries.Between(lo, hi)) })
	return count
}
