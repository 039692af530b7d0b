//go:build !static

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/blas"

	"github.com/tacho-solver/tacho/gemm"
	"github.com/tacho-solver/tacho/internal/cuda"
	"github.com/tacho-solver/tacho/internal/gpubench"
	"github.com/tacho-solver/tacho/internal/report"
)

// sweepOnGPU is the loop of sweep for --device cuda.
func (a *app) sweepOnGPU(ctx context.Context, command string, f *sweepFlags, build func(m, k int) *denseCase) error {
	if f.tile != 0 {
		return usageErrorf("--mb does not work with --device cuda: cuBLAS chooses its own tiles")
	}
	return a.withDriver(func(d *cuda.Device) error {
		tables, err := a.gpuTables(ctx, d, false)
		if err != nil {
			return err
		}
		const row = "%6v %6v %6v %15v %12v %8v %9v\n"
		if !a.json {
			fmt.Fprintf(a.stdout, "%s, DGEMM peak %.1f GFLOP/s\n", printable(d.Name), tables.PeakDouble/1e9)
			fmt.Fprintf(a.stdout, row, "m", "n", "k", "serial GFLOP/s", "GPU GFLOP/s", "of peak", "error")
		}
		for i := 0; i <= (f.last-f.first)/f.step && err == nil; i++ {
			m := f.first + i*f.step
			c := build(m, cmp.Or(f.k, m))
			r := sweepResult{Schema: report.Schema, Command: command, M: c.m, N: c.n, K: c.k, Threads: 1, Kernel: "cuda", Device: d.Name, PeakGFlops: tables.PeakDouble / 1e9}
			if err := c.measureOnGPU(ctx, d, &r, f.check); err != nil {
				return err
			}
			if a.json {
				err = printJSON(a.stdout, r)
			} else {
				_, err = fmt.Fprintf(a.stdout, row, r.M, r.N, r.K, fmt.Sprintf("%.1f", r.SerialGFlops), fmt.Sprintf("%.1f", r.GFlops),
					percent(r.GFlops/r.PeakGFlops), fmt.Sprintf("%.1e", *r.Error))
			}
		}
		return err
	})
}

// measureOnGPU times the case on the GPU, and once on one thread of the host. The two results must agree, and with
// gonum's too if that is asked for.
func (c *denseCase) measureOnGPU(ctx context.Context, d *cuda.Device, r *sweepResult, withGonum bool) error {
	operand := func(i int) gpubench.Operand {
		return gpubench.Operand{Stored: c.operands[i].stored, Transposed: c.operands[i].trans == blas.Trans}
	}
	engine, err := gemm.New[float64](gemm.WithThreads(1))
	if err != nil {
		return err
	}
	got, seconds := c.start, 0.0
	if got.Data = slices.Clone(got.Data); len(c.operands) == 2 {
		seconds, err = gpubench.Gemm(ctx, d, got, operand(0), operand(1))
	} else {
		seconds, err = gpubench.Trsm(ctx, d, got, operand(0))
	}
	if err != nil {
		return err
	}
	copy(c.out.Data, c.start.Data)
	start := time.Now()
	if err := c.run(ctx, engine); err != nil {
		return err
	}
	r.GFlops, r.SerialGFlops = c.flops/seconds/1e9, c.flops/float64(max(1, time.Since(start).Nanoseconds()))
	if r.Error = new(relativeDifference(got.Data, c.out.Data)); withGonum {
		copy(c.out.Data, c.start.Data)
		c.reference(general(c.out))
		*r.Error = max(*r.Error, relativeDifference(got.Data, c.out.Data))
	}
	if !(*r.Error <= sweepTolerance) {
		return fmt.Errorf("at m = %d the GPU's result differs from the host's by %.1e", c.m, *r.Error)
	}
	return nil
}
