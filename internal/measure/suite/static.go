//go:build static

package suite

import (
	"context"

	"github.com/tacho-solver/tacho/internal/measure/machine"
)

func (*Run) runOnGPU(context.Context, Kernel) error   { return machine.Unlinked("libcuda") }
func (*Run) runOnRanks(context.Context, Kernel) error { return machine.Unlinked("libmpi") }
