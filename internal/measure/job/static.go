//go:build static

package job

import (
	"context"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/machine"
)

// OnGPU fails in this build.
func (*Settings) OnGPU(func() error) error { return machine.Unlinked("libcuda") }

// OnRanks fails in this build.
func (*Settings) OnRanks(context.Context, func() error) error { return machine.Unlinked("libmpi") }

// IsToldByAnother is false, since no rank starts.
func IsToldByAnother(context.Context, error) bool { return false }

func predictOnRanks[T crs.Scalar](*job, *cholesky.Analysis, func(int64) int64) error {
	return machine.Unlinked("libmpi")
}

type world struct{}

func deal[T crs.Scalar](*world, *crs.Matrix[T], int) (*engine.Backend, error) {
	return nil, machine.Unlinked("libmpi")
}
