package main

import (
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/perf"
)

// What a run of chol holds beside its matrix, analysis and factor, as measured.
const (
	programBytes = 16 << 20
	// checkVectors are the solution, the right-hand side, the residual, the row sums and the diagonal twice.
	checkVectors = 6
	// The ordering's workspaces are gone before the factor exists, but are the peak where there is little fill.
	orderingBytesPerRow, orderingBytesPerEntry = 150, 30
)

// predict sets the predicted keys for a run of chol in the type T.
func predict[T crs.Scalar](run *report.Run, analysis *cholesky.Analysis, threads int) error {
	prediction, err := cholesky.Predict[T](analysis, cholesky.WithThreads(threads))
	if err != nil {
		return err
	}
	run.PredictedPeakBytes = new(peakBytes[T](analysis, prediction.Bytes))
	run.Predict = func(m *perf.Model) error {
		seconds, err := prediction.Seconds(m)
		run.PredictedFactorSeconds = &seconds
		return err
	}
	return nil
}

// peakBytes returns the peak of the process that reads the matrix, given what its factorization allocates.
func peakBytes[T crs.Scalar](analysis *cholesky.Analysis, factorBytes int64) int64 {
	inner, size := (*symbolic.Analysis)(analysis), int64(scalar.Size[T]())
	n, entries := int64(analysis.Len()), int64(inner.Pattern().NNZ())
	solving := inner.Tree().Bytes() + inner.Entries().Bytes() + factorBytes + checkVectors*n*size
	return programBytes + 8*n + (8+size)*entries + max(solving, orderingBytesPerRow*n+orderingBytesPerEntry*entries)
}

// predictOn is predict for one process, or for the ranks of --ranks.
func predictOn[T crs.Scalar](a *app, run *report.Run, analysis *cholesky.Analysis, ranks rankCount) error {
	if ranks > 0 {
		return predictOnRanks[T](a, run, analysis, int(ranks))
	}
	return predict[T](run, analysis, a.threads)
}
