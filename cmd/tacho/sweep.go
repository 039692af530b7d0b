package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/gemm"
	"github.com/tacho-solver/tacho/internal/arena"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/report"
)

const (
	// A size is timed at least sweepRuns times, and for sweepTime.
	sweepRuns = 3
	sweepTime = 300 * time.Millisecond
	// sweepTolerance is the relative difference from gonum's result at which --check fails.
	sweepTolerance = 1e-10
)

// sweepFlags are those of the dense sweeps, gemm and trsm.
type sweepFlags struct {
	first, last, step, k, tile int
	trans                      string
	check                      bool
}

func (f *sweepFlags) add(command *cobra.Command, kUsage, trans, transUsage string) {
	flags := command.Flags()
	flags.IntVar(&f.first, "mmin", 200, "the first size m")
	flags.IntVar(&f.last, "mmax", 0, "the last size, inclusive (default: 1000, or --mmin if that is more)")
	flags.IntVar(&f.step, "minc", 200, "the step between sizes")
	flags.IntVar(&f.k, "k", 0, kUsage+" (default: m)")
	flags.IntVar(&f.tile, "mb", 0, "the edge of a tile, by blocks (default: chosen for each size)")
	flags.StringVar(&f.trans, "trans", trans, transUsage)
	flags.BoolVar(&f.check, "check", false, "compare each result with gonum's")
}

// A denseCase is one size of a sweep. Run updates out, which starts each time as a copy of start.
type denseCase struct {
	m, n, k    int
	flops      float64
	start, out crs.Dense[float64]
	operands   []sweepOperand // A and B, or U
	restart    bool           // whether timed runs need out reset, lest it overflow or vanish
	run        func(context.Context, *gemm.Engine[float64]) error
	reference  func(out blas64.General)
}

type sweepResult struct {
	Schema       int      `json:"schema"`
	Command      string   `json:"command"`
	M            int      `json:"m"`
	N            int      `json:"n"`
	K            int      `json:"k"`
	Threads      int      `json:"threads"`
	Kernel       string   `json:"kernel"`
	Device       string   `json:"device,omitempty"`
	GFlops       float64  `json:"gflops"`
	SerialGFlops float64  `json:"serial_gflops"`
	PeakGFlops   float64  `json:"peak_gflops"`
	Error        *float64 `json:"relative_error,omitempty"`
}

func (a *app) sweep(command *cobra.Command, f *sweepFlags, build func(m, k int) *denseCase) error {
	ctx := command.Context()
	if !command.Flags().Changed("mmax") {
		f.last = max(1000, f.first)
	} else if !command.Flags().Changed("mmin") {
		f.first = min(f.first, f.last)
	}
	if f.first < 1 || f.last < f.first || f.step < 1 || f.tile < 0 || f.k < 0 || f.k == 0 && command.Flags().Changed("k") {
		return usageErrorf("expected 1 <= --mmin <= --mmax, and --minc, --k and --mb of 1 or more")
	}
	largest := float64(f.last - (f.last-f.first)%f.step)
	if needed, available, ok := memlimit.Fits(8 * 5 * largest * max(largest, float64(f.k))); !ok {
		return &crs.LimitError{What: "the largest size", Needed: needed, Available: available}
	}
	if a.onGPU() {
		return a.sweepOnGPU(ctx, command.Name(), f, build)
	}
	kernelName, err := kernel.Selected()
	if err != nil {
		return err
	}
	model, err := a.machineModel(ctx)
	if err != nil {
		return err
	}
	const row = "%6v %6v %6v %15v %8v %18v %8v %9v\n"
	if !a.json {
		fmt.Fprintf(a.stdout, "%d threads, %s kernels, FMA peak %.1f GFLOP/s\n", a.threads, kernelName, model.PeakDouble/1e9)
		fmt.Fprintf(a.stdout, row, "m", "n", "k", "serial GFLOP/s", "of peak", "by blocks GFLOP/s", "of peak", "error")
	}
	for i := range (f.last-f.first)/f.step + 1 {
		m, k := f.first+i*f.step, f.k
		if k == 0 {
			k = m
		}
		c := build(m, k)
		r := sweepResult{Schema: report.Schema, Command: command.Name(), M: c.m, N: c.n, K: c.k, Threads: a.threads, Kernel: kernelName, PeakGFlops: model.PeakDouble / 1e9}
		if err := c.measure(ctx, &r, f); err != nil {
			return err
		}
		difference := "-"
		if r.Error != nil {
			difference = fmt.Sprintf("%.1e", *r.Error)
		}
		if a.json {
			err = printJSON(a.stdout, r)
		} else {
			_, err = fmt.Fprintf(a.stdout, row, r.M, r.N, r.K, fmt.Sprintf("%.1f", r.SerialGFlops), percent(r.SerialGFlops*float64(model.Threads)/r.PeakGFlops),
				fmt.Sprintf("%.1f", r.GFlops), percent(r.GFlops/r.PeakGFlops), difference)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// measure times the case serially and by blocks, and checks both if asked.
func (c *denseCase) measure(ctx context.Context, r *sweepResult, f *sweepFlags) error {
	var want []float64
	if f.check {
		want, r.Error = append(want, c.start.Data...), new(0.0)
		c.reference(general(crs.Dense[float64]{Rows: c.out.Rows, Cols: c.out.Cols, Stride: c.out.Stride, Data: want}))
	}
	for _, way := range []struct {
		gflops        *float64
		threads, tile int
	}{{&r.SerialGFlops, 1, 0}, {&r.GFlops, r.Threads, f.tile}} {
		engine, err := gemm.New[float64](gemm.WithThreads(way.threads), gemm.WithTile(way.tile))
		if err != nil {
			return err
		}
		for runs, begin := 0, time.Now(); runs <= sweepRuns || time.Since(begin) < sweepTime; runs++ {
			if runs == 0 || c.restart {
				copy(c.out.Data, c.start.Data)
			}
			start := time.Now()
			if err := c.run(ctx, engine); err != nil {
				return err
			}
			*way.gflops = max(*way.gflops, c.flops/float64(max(1, time.Since(start).Nanoseconds())))
			if runs == 0 && f.check {
				if *r.Error = max(*r.Error, relativeDifference(c.out.Data, want)); !(*r.Error <= sweepTolerance) {
					return fmt.Errorf("at m = %d the result differs from gonum's by %.1e", c.m, *r.Error)
				}
			}
		}
	}
	return nil
}

func relativeDifference(got, want []float64) float64 {
	scale := math.SmallestNonzeroFloat64
	for _, x := range want {
		scale = max(scale, math.Abs(x))
	}
	return largestDifference(got, want) / scale
}

// randomDense returns entries that are uniform in (-1, 1), and the same in every run.
func randomDense(rows, cols int, seed uint64) crs.Dense[float64] {
	d, rng := crs.Dense[float64]{Rows: rows, Cols: cols, Stride: cols, Data: arena.Uninitialized[float64](rows * cols)}, rand.New(rand.NewPCG(seed, 0))
	for i := range d.Data {
		d.Data[i] = 2*rng.Float64() - 1
	}
	return d
}

func general(d crs.Dense[float64]) blas64.General {
	return blas64.General{Rows: d.Rows, Cols: d.Cols, Stride: d.Stride, Data: d.Data}
}
