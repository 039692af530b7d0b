//go:build static

package sweep

import (
	"context"

	"github.com/tacho-solver/tacho/internal/measure/machine"
)

func (*Sweep) runOnGPU(context.Context) error { return machine.Unlinked("libcuda") }
