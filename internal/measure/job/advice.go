package job

import (
	"context"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/method/advice"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/ordering"
)

// surveys reports whether this is the run that is printed. If so it takes the peak memory, in which a survey has no part.
func (j *job) surveys() bool {
	if !j.later {
		j.run.PeakRSSBytes = max(j.run.PeakRSSBytes, memory.PeakRSS())
	}
	return !j.later
}

// choosesOrdering reports whether the user has.
func (s *Settings) choosesOrdering() bool {
	m, _ := ordering.ParseMethod(s.Ordering) // it has been checked
	return s.PermFile != "" || m != ordering.Auto
}

// survey gives the run what its advice needs of the matrix and the factor.
func (j *typed[T]) survey(ctx context.Context, f *tacho.Factor[T], summary factor.Summary) (err error) {
	if !j.surveys() {
		return nil
	}
	j.run.Survey, err = advice.Take(ctx, handleOf(f), summary, j.b.Cols, j.choosesOrdering())
	j.run.Survey.Batch = nil // the repeats of a solve are only measurements
	return err
}

// hash is FNV-1a by whole indices.
func hash(h uint64, indices []int) uint64 {
	for _, i := range indices {
		h = (h ^ uint64(i)) * 0x100000001b3
	}
	return h
}
