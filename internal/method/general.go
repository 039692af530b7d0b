package method

// The choice between the analysis of a Hermitian matrix and that of LU.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/method/lu"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/ordering"
)

// Structures hold one of the two analyses, or none.
type Structures struct {
	Structure *symbolic.Analysis
	General   *lu.Analysis
	// Symmetry is that of the values, once they have been seen.
	Symmetry Symmetry
	// orderOptions are those of the first [Prepare], in case it must order again.
	orderOptions *[]ordering.Option
	// disposable says that it was made of a gathered pattern, for one factor.
	disposable bool
}

// Form says how to read the matrix.
func (s Structures) Form() refine.Form {
	if s.General != nil {
		return refine.Form{}
	}
	return s.Symmetry.form(s.Triangle())
}

// Pattern returns the one that was analyzed, or nil.
func (s Structures) Pattern() *crs.Pattern {
	switch {
	case s.General != nil:
		return s.General.Pattern
	case s.Structure != nil:
		return s.Structure.Pattern()
	}
	return nil
}

// Triangle returns the one that stands for the matrix, or zero.
func (s Structures) Triangle() crs.Triangle {
	if s.Structure == nil {
		return 0
	}
	return s.Structure.Triangle()
}

// Counts returns the entries and the operations of the factor, before any pivoting.
func (s Structures) Counts() (nnz int64, flops float64) {
	if s.General != nil {
		return s.General.NNZ, s.General.Flops
	}
	return s.Structure.Counts()
}

// Rows returns them in the order of elimination.
func (s Structures) Rows() []int32 {
	if s.General != nil {
		return s.General.Rows
	}
	return s.Structure.Tree().Perm
}

// expectsChanges reports whether some rows were ordered last, as those that will change.
func (s Structures) expectsChanges() bool {
	return s.General != nil && s.General.Changing || s.Structure != nil && s.Structure.Tree().Stage != nil
}

// lastRows returns those of the last stage, if there are stages.
func lastRows(t *symbolic.Tree) (rows []int) {
	if t.Stage == nil {
		return nil
	}
	last := slices.Max(t.Stage)
	for s, stage := range t.Stage {
		if stage == last {
			rows = append(rows, graph.Widen(t.Perm[t.First[s]:t.First[s+1]])...)
		}
	}
	return rows
}

// Ordering returns its method.
func (s Structures) Ordering() ordering.Method {
	if s.General != nil {
		return s.General.Method
	}
	method, _ := s.Structure.Ordering()
	return ordering.Method(method)
}

// AnalyzePattern analyzes for the method that is asked for, or else for a Hermitian matrix.
func (c *Config) AnalyzePattern(ctx context.Context, p *crs.Pattern) (s Structures, err error) {
	if c.Method == factor.LeastSquares {
		return s, fmt.Errorf("%w: least squares has no analysis to share; a refactorization keeps its own", errors.ErrUnsupported)
	}
	if c.Method != factor.LU {
		s.Structure, err = c.Analyze(ctx, p)
		return s, err
	}
	s.General, err = c.analyzeGeneral(ctx, p, func(ctx context.Context) (*lu.Analysis, error) {
		return lu.OrderPattern(ctx, p, task.Threads(c.Threads), c.OrderOptions, c.Changing)
	})
	return s, err
}

func (c *Config) analyzeGeneral(ctx context.Context, p *crs.Pattern, order func(context.Context) (*lu.Analysis, error)) (*lu.Analysis, error) {
	if err := c.CheckShape(p); err != nil {
		return nil, err
	}
	within, watch := engine.Begin(ctx, c.Log, engine.Ordering)
	a, err := order(within)
	if watch.End(engine.Lap{Adds: true, Counter: (*generalCounts)(a), Failed: err != nil}); err != nil {
		return nil, err
	}
	within, watch = engine.Begin(ctx, c.Log, engine.Analyzing)
	err = a.Complete(within, task.Threads(c.Threads))
	watch.End(engine.Lap{Adds: true, Counter: (*generalCounts)(a), Failed: err != nil})
	return a, err
}

// prepare is [Prepare]. An analysis that was made for a Hermitian matrix lends its order to LU.
func prepare[T crs.Scalar](ctx context.Context, m *crs.Matrix[T], c *Config) (s Structures, vetted bool, err error) {
	s = c.Analysis
	if err := c.CheckShape(m.Pattern()); err != nil {
		return s, false, err
	}
	a, p := systemOf(m, c.Backend), m.Pattern()
	if s.disposable {
		p = s.Pattern()
	} else if a.Shares != nil {
		_, watch := engine.Begin(ctx, c.Log, checkingPhase(s))
		p, err = a.Pattern()
		if watch.End(engine.Lap{Adds: true, Failed: err != nil}); err != nil {
			return s, false, err
		}
	}
	if s.Pattern() != nil {
		if err := engine.CheckPattern(p, s.Pattern()); err != nil || s.General != nil {
			return s, false, err
		}
	}
	reason := ""
	s.Symmetry, s.orderOptions = cmp.Or(s.Symmetry, c.Symmetry), cmp.Or(s.orderOptions, new(c.OrderOptions))
	eitherLDL := c.Method == factor.LDL && scalar.IsComplex[T]() && c.Pivoting.Signs == nil && !c.Pivoting.Positive
	if (c.Method == "" || eitherLDL) && s.Symmetry == EitherSymmetry && c.Triangle == 0 && s.Triangle() == 0 && c.Backend.Pivots() {
		_, watch := engine.Begin(ctx, c.Log, checkingPhase(s))
		err = a.As(refine.Form{Hermitian: true}).Check(task.Threads(c.Threads))
		watch.End(engine.Lap{Adds: true})
		if unequal, ok := errors.AsType[*crs.NotSymmetricError](err); ok && unequal.ComplexSymmetric {
			s.Symmetry, err = ComplexSymmetric, nil
		} else if ok && c.Method == "" {
			reason, err = fmt.Sprintf("the matrix is not Hermitian, as its entry (%d, %d) shows", unequal.Row+1, unequal.Col+1), nil
		}
		vetted = reason == ""
	}
	switch known := *c; {
	case err != nil:
	case c.Method == factor.LU || reason != "":
		if s.Structure != nil {
			known.OrderOptions, known.Changing = []ordering.Option{ordering.WithPermutation(graph.Widen(s.Rows()))}, lastRows(s.Structure.Tree())
		}
		s.Structure, s.disposable = nil, a.Shares != nil
		s.General, err = analyzeValues(ctx, a, p, &known, reason)
	case s.Structure == nil:
		known.Symmetry, s.disposable = s.Symmetry, a.Shares != nil
		s.Structure, err = analyzeHermitian(ctx, a, p, &known)
	}
	return s, vetted, err
}

// analyzeValues is for LU, which was chosen for the reason unless that is "".
func analyzeValues[T crs.Scalar](ctx context.Context, m refine.System[T], p *crs.Pattern, c *Config, reason string) (*lu.Analysis, error) {
	a, err := c.analyzeGeneral(ctx, p, func(ctx context.Context) (*lu.Analysis, error) {
		return lu.Order(ctx, m, p, task.Threads(c.Threads), c.OrderOptions, c.Changing)
	})
	if err == nil {
		a.Reason = reason
	}
	return a, err
}

// checkingPhase is the one that the choice of a method counts in: the first that is still to run.
func checkingPhase(s Structures) engine.Phase {
	if s.Structure == nil {
		return engine.Ordering
	}
	return engine.Factoring
}
