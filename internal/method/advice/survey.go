package advice

// What the alternatives to a run would do. That takes its matrix, but no model.

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/order/dissect"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/ordering"
)

// A Survey holds counts alone, so it may outlive its factor. The zero value knows of no alternative.
type Survey struct {
	Reordered *Reordered
	// Step is one step of refinement, if the matrix looks fit for mixed precision.
	Step engine.Effort
	// Batch is one solve in place of so many Singles.
	Singles int
	Batch   engine.Effort
	// Twin names an earlier matrix of the same pattern, which had an analysis of its own.
	Twin string
	// OnCPU is what the phases of a factor on a GPU would do there.
	OnCPU map[engine.Phase]engine.Effort
}

// Reordered is a run with the default ordering.
type Reordered struct {
	// Excess is the run's own flops over these.
	Excess  float64
	Efforts map[engine.Phase]engine.Effort
}

const (
	// Under leastFlops in all, or flopsPerUnit of the matrix's rows and entries, no ordering is worth a search.
	leastFlops, flopsPerUnit = 5e7, 2000
	// leastExcess is the ratio of flops from which an ordering is poor.
	leastExcess = 2
	// soundPivot is far from what single precision loses, which leaves room for a condition that no pivot shows.
	soundPivot = 1e-4
	// leastSingles are solves enough to be a habit.
	leastSingles = 8
)

// Take surveys a factor that has solved for so many right-hand sides. It looks at the ordering only if asked.
func Take[T crs.Scalar](ctx context.Context, h *method.Handle[T], s factor.Summary, columns int, reorder bool) (survey Survey, err error) {
	if s.Device != "" {
		survey.OnCPU = forecastCPU(h, s, columns)
	}
	if s.Device != "" || s.Ranks > 0 {
		return survey, nil
	}
	if survey.Singles = h.Record.SingleSolves(); survey.Singles >= leastSingles {
		survey.Batch = h.Work(engine.Solving, survey.Singles).Effort()
	}
	if h.General != nil && reorder {
		survey.Reordered, err = reorderGeneral(ctx, h, columns)
	}
	if h.Analysis == nil {
		return survey, err
	}
	if s.Precision == "double" && len(s.Warnings) == 0 && s.SmallestPivot.Ratio > soundPivot {
		survey.Step = h.Work(engine.Solving, max(1, columns)).Detail().Step
	}
	if reorder {
		survey.Reordered, err = Reorder[T](ctx, h.Analysis, s.Method, columns, h.Threads)
	}
	return survey, err
}

// Reorder returns nil unless an analysis has a poor ordering. A mesh's width, from one pass, clears most good ones. For any
// other it tries the default ordering, but only where that costs less than a factorization.
func Reorder[T crs.Scalar](ctx context.Context, a *symbolic.Analysis, m factor.Method, columns, threads int) (*Reordered, error) {
	used, _ := a.Ordering()
	_, flops := a.Counts()
	if !repaysSearch(ordering.Method(used), flops, len(a.Tree().Perm)+a.Entries().Len()) {
		return nil, nil
	}
	start, indices := a.Pattern().Arrays()
	g := graph.NewTriangle(start, indices, threads).Graph()
	if work, mesh := dissect.Start(ctx, g, dissect.Options{Threads: threads, Factorizations: 1}).ExpectedWork(); mesh && flops < leastExcess*work*float64(g.Size()) {
		return nil, nil
	}
	c := method.Config{Limits: engine.Limits{Threads: threads}, Triangle: a.Triangle(), Log: new(engine.Log)}
	better, err := c.Analyze(engine.Watched(ctx, nil), a.Pattern())
	if err != nil {
		return nil, ctx.Err() // a lack of memory for advice is no failure
	}
	_, least := better.Counts()
	if flops < leastExcess*least {
		return nil, nil
	}
	return reordered(flops/least, method.Forecast[T](better, m, max(1, columns)), c.Log), nil
}

// reorderGeneral is [Reorder] for LU. Its pivots cannot be foreseen, so the run's own efforts shrink as the counts do.
func reorderGeneral[T crs.Scalar](ctx context.Context, h *method.Handle[T], columns int) (*Reordered, error) {
	a := h.General
	if a.Changing || !repaysSearch(a.Method, a.Flops, len(a.Rows)+a.Pattern.NNZ()) {
		return nil, nil
	}
	c := method.Config{Limits: engine.Limits{Threads: h.Threads}, Method: factor.LU, Log: new(engine.Log)}
	better, _, err := method.Prepare(engine.Watched(ctx, nil), h.System().Matrix, &c)
	if err != nil {
		return nil, ctx.Err()
	}
	nnz, least := better.Counts()
	if a.Flops < leastExcess*least {
		return nil, nil
	}
	efforts, fill := map[engine.Phase]engine.Effort{}, float64(nnz)/float64(a.NNZ)
	for _, phase := range []engine.Phase{engine.Factoring, engine.Refactoring, engine.Solving} {
		efforts[phase] = h.Work(phase, max(1, columns)).Effort().Times(fill)
		if phase != engine.Solving {
			efforts[phase] = scaled(efforts[phase], least/a.Flops/fill, 1)
		}
	}
	return reordered(a.Flops/least, efforts, c.Log), nil
}

// repaysSearch takes the rows and the entries of the matrix as its size.
func repaysSearch(used ordering.Method, flops float64, size int) bool {
	return used != ordering.ND && flops >= max(leastFlops, flopsPerUnit*float64(size))
}

// reordered adds the efforts of the other analysis.
func reordered(excess float64, efforts map[engine.Phase]engine.Effort, analysis *engine.Log) *Reordered {
	for _, lap := range analysis.Laps() {
		efforts[lap.Phase] = lap.Work().Effort()
	}
	return &Reordered{excess, efforts}
}
