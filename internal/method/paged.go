package method

// Factors in a scratch directory.

import (
	"cmp"
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/method/lu"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// buildWithin is buildHere, with a scratch directory if the limits have one, and else with a refusal that tells of it.
func buildWithin[T crs.Scalar](ctx context.Context, r recipe) (engine.Engine[T], error) {
	if r.limits.ScratchDir != "" {
		p := &engine.Paged[T]{Limits: r.limits, Demand: demander[T](r), Grows: r.general != nil || r.method == factor.LDL}
		p.Make = func(ctx context.Context, l engine.Limits) (engine.Engine[T], error) {
			r.limits, r.pivoting.Limits = l, l
			return buildHere[T](ctx, r)
		}
		return p, p.Start(ctx)
	}
	e, err := buildHere[T](ctx, r)
	if tooLarge := engine.OverMemory(err); tooLarge != nil && r.limits.OffersScratch {
		_, err = r.limits.PlanPaging(tooLarge, demander[T](r), 0, 0)
	}
	return e, err
}

func demander[T crs.Scalar](r recipe) engine.Demander {
	return func(threads int, stretch float64) scratch.Demand {
		kernels, _ := kernel.For[T]() // the factor in memory has got that far
		switch {
		case r.general != nil:
			return lu.Demand[T](r.general, kernels.Lanes, threads, stretch)
		case r.method == factor.LDL:
			return frontal.Demand[T](r.analysis, kernels.Lanes, frontal.Options{Form: r.pivoting.Form, Threads: threads}, stretch)
		}
		return definite.Demand[T](r.analysis, kernels.Lanes, threads)
	}
}

// A Paging is what a Cholesky factor would do with a scratch file, in bytes.
type Paging struct {
	// Least is the least limit on memory.
	Size, Least int64
	// A factorization has Read and Written, and a solve of a few right-hand sides Solved.
	Read, Written, Solved int64
}

// PredictPaging is for a factor that would take so many bytes in memory, which is over the limit.
func PredictPaging[T crs.Scalar](a *symbolic.Analysis, l engine.Limits, whole int64) (p Paging, err error) {
	kernels, err := kernel.For[T]()
	if err != nil {
		return p, err
	}
	demand := demander[T](recipe{analysis: a})
	l.Threads = task.Threads(l.Threads)
	plan, err := l.PlanPaging(&crs.LimitError{What: "the factor", Needed: whole, Available: l.MaxMemory}, demand, 0, 0)
	if err != nil {
		return p, err
	}
	p.Least = demand(1, 0).Least()
	p.Size, p.Read, p.Written, p.Solved = definite.PredictPaging[T](a, kernels.Lanes, plan)
	return p, nil
}

// loadPaged is for a saved factor that was too large. Half of what its matrix leaves is for the pool, and half for its trees.
func (c *Config) loadPaged(ctx context.Context, file *factorfile.File, tooLarge *crs.LimitError, load func() error) error {
	d, limit := file.Demand(), cmp.Or(c.MaxMemory, tooLarge.Available)
	refusal := engine.Refuse(tooLarge, d, c.ScratchDir != "")
	if d.Least() > limit { // its pool is enough for any tree, and this one's may need less
		d.Pool = d.Disk / 8
	}
	if c.ScratchDir == "" || d.Least() > limit {
		return refusal
	}
	space, err := scratch.Open(ctx, c.ScratchDir, d.PoolPages(limit, 0.5))
	if err != nil {
		return err
	}
	file.Space = space
	if err = load(); err != nil {
		space.Close()
	}
	if engine.OverMemory(err) != nil {
		return refusal
	}
	return err
}
