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
	inner, size := (*symbolic.Analysis)(analysis), int64(scalar.Size[T]())
	n, entries := int64(analysis.Len()), int64(inner.Pattern().NNZ())
	solving := inner.Tree().Bytes() + inner.Entries().Bytes() + prediction.Bytes + checkVectors*n*size
	run.PredictedPeakBytes = new(programBytes + 8*n + (8+size)*entries + max(solving, orderingBytesPerRow*n+orderingBytesPerEntry*entries))
	run.Predict = func(m *perf.Model) error {
		seconds, err := prediction.Seconds(m)
		run.PredictedFactorSeconds = &seconds
		return err
	}
	return nil
}
