package refine

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
)

// CheckAndRefine is [System.Refine] for a user's X and B.
func (s System[T]) CheckAndRefine(ctx context.Context, solve Solver[T], x, b crs.Dense[T], maxSteps, threads int) (steps int, backwardError float64, err error) {
	n, _ := s.Matrix.Dims()
	if err := CheckShapes(n, x, b); err != nil {
		return 0, 0, err
	}
	if Overlap(x, b) {
		if n > 0 && &x.Data[0] == &b.Data[0] {
			return 0, 0, &crs.ShapeError{Reason: "refinement needs the right-hand side apart from the solution"}
		}
		b = Clone(b)
	}
	if err := CheckFinite(b); err != nil {
		return 0, 0, err
	}
	return s.Refine(ctx, solve, x, b, maxSteps, threads)
}
