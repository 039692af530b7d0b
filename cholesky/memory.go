package cholesky

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/numeric"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
)

// memory returns the Bytes of a [Prediction].
func memory[T crs.Scalar](a *Analysis, opts ...Option) (int64, error) {
	if a == nil {
		return 0, &crs.ShapeError{Reason: "the analysis is nil"}
	}
	kernels, err := kernel.For[T]()
	if err != nil {
		return 0, err
	}
	return factorBytes[T](supernodal.NewLayout(a.inner().Tree(), kernels.Lanes), configure(opts).threads), nil
}

func factorBytes[T crs.Scalar](l *supernodal.Layout, threads int) int64 {
	const planBytesPerSupernode = 16 // the places of its update and of its right-hand sides
	elements := l.Elements() + numeric.WorkspaceSize(l, threads) + len(l.Perm)
	return int64(elements)*int64(scalar.Size[T]()) + l.Bytes() + int64(l.Len())*planBytesPerSupernode
}

func (c *config) checkMemory(what string, needed int64) error {
	available, fits := c.maxMemory, needed <= c.maxMemory
	if c.maxMemory <= 0 {
		_, available, fits = memlimit.Fits(float64(needed))
	}
	if !fits {
		return &crs.LimitError{What: what, Needed: needed, Available: available}
	}
	return nil
}
