//go:build !static

package sweep

import (
	"context"

	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/measure/gpubench"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/store/vectors"
)

func (s *Sweep) runOnGPU(ctx context.Context) error {
	if s.Tile != 0 {
		return input.Usagef("--mb does not work with --device cuda: cuBLAS chooses its own tiles")
	}
	return gpubench.WithDevice(func(d *cuda.Device) error {
		tables, err := gpubench.TablesOf(ctx, s.Machine, d, false)
		if err != nil {
			return err
		}
		return s.eachSize(Result{Threads: 1, Kernel: "cuda", Device: d.Name, PeakGFlops: tables.PeakDouble / 1e9},
			func(p *problem, r *Result) error { return s.measureOnGPU(ctx, d, p, r) })
	})
}

// measureOnGPU times a problem on the GPU, and once on one thread of the host. The two results must agree, and with
// gonum's too if that is asked for.
func (s *Sweep) measureOnGPU(ctx context.Context, d *cuda.Device, p *problem, r *Result) (err error) {
	const differs = "the GPU's result differs from the host's"
	got, seconds := vectors.Clone(p.start), 0.0
	if p.isSolve() {
		seconds, err = gpubench.Trsm(ctx, d, got, gpubench.Operand(p.operands[0]))
	} else {
		seconds, err = gpubench.Gemm(ctx, d, got, gpubench.Operand(p.operands[0]), gpubench.Operand(p.operands[1]))
	}
	if err != nil {
		return err
	}
	r.GFlops = p.flops / seconds / 1e9
	r.SerialGFlops, err = p.rate(ctx, 1, 0, 1, 0, func() error { return r.compare(got.Data, p.out.Data, differs) })
	if err != nil || !s.Check {
		return err
	}
	p.out.Data = nil // makes room for gonum's
	return r.compare(got.Data, p.byGonum(), differs)
}
