package cholesky

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/indefinite"
)

// defaultThreshold lets few pivots be delayed, and loses no more digits than a step of refinement regains.
const defaultThreshold = 0.01

// pivoting holds the options of [FactorizeLDL].
type pivoting struct {
	threshold      float64
	quasiDefinite  bool
	signs          []int
	regularization float64
}

// WithPivotThreshold has [FactorizeLDL] take only pivots that keep the entries of the scaled U under 1/u, for u up
// to 0.5. The default, and zero, is 0.01. A larger one is more stable, and delays more pivots.
func WithPivotThreshold(u float64) Option { return func(c *config) { c.pivoting.threshold = u } }

// WithQuasiDefinite has [FactorizeLDL] factor A + regularization * diag(signs) in the order of the analysis, without
// pivoting. Each row's sign is 1 or -1. That suits [H B'; B -C], where H and C are positive semidefinite.
//
// A pivot that has not its sign, or is under half the regularization, is replaced by sign * regularization and counted
// in [Pivoting.Replaced]. With no regularization it gives a [*NotQuasiDefiniteError].
func WithQuasiDefinite(signs []int, regularization float64) Option {
	signs = slices.Clone(signs)
	return func(c *config) {
		c.pivoting.quasiDefinite, c.pivoting.signs, c.pivoting.regularization = true, signs, regularization
	}
}

func (c *config) indefiniteOptions(rows int) (indefinite.Options, error) {
	p := c.pivoting
	o := indefinite.Options{Threads: c.threads, MaxMemory: c.maxMemory, Threshold: p.threshold, Regularization: p.regularization}
	if p.threshold == 0 {
		o.Threshold = defaultThreshold
	}
	switch {
	case !(o.Threshold > 0 && o.Threshold <= 0.5):
		return o, &crs.ShapeError{Reason: fmt.Sprintf("the pivot threshold is %g; expected 0 to 0.5", p.threshold)}
	case !p.quasiDefinite:
		return o, nil
	case !(p.regularization >= 0 && p.regularization <= math.MaxFloat64):
		return o, &crs.ShapeError{Reason: fmt.Sprintf("the regularization is %g; expected a finite number, 0 or more", p.regularization)}
	case len(p.signs) != rows:
		return o, &crs.ShapeError{Reason: fmt.Sprintf("there are %d signs, and the matrix has %d rows", len(p.signs), rows)}
	}
	o.Signs = make([]int8, rows)
	for i, sign := range p.signs {
		if sign != 1 && sign != -1 {
			return o, &crs.ShapeError{Reason: fmt.Sprintf("the sign of row %d is %d; expected 1 or -1", i+1, sign)}
		}
		o.Signs[i] = int8(sign)
	}
	return o, nil
}

// A SingularError reports a matrix in which, after scaling, a whole remaining column was under 1e-20.
type SingularError struct {
	// Rank is an estimate from above: rounding errors can leave a tiny pivot where there should be none.
	Rank    int
	Inertia Inertia
}

func (e *SingularError) Error() string {
	return fmt.Sprintf("the matrix is singular: it has %d rows, and its estimated rank is %d", e.Rank+e.Inertia.Zero, e.Rank)
}

// A NotQuasiDefiniteError names the first pivot, in the order of elimination, that had not the sign given for its row.
type NotQuasiDefiniteError struct {
	// Row is in the caller's numbering.
	Row   int
	Pivot float64
}

func (e *NotQuasiDefiniteError) Error() string {
	return fmt.Sprintf("the matrix is not quasi-definite with these signs: the pivot of row %d is %.6g", e.Row+1, e.Pivot)
}

// ErrFactorOverflow is the error of an indefinite factorization whose numbers grew too large for their type.
var ErrFactorOverflow = errors.New("the factor is not finite: it overflows")
