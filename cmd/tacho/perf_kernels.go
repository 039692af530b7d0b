package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/microbench"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/transport"
	"github.com/tacho-solver/tacho/perf"
)

type perfKernelSpec struct {
	name, short string
	run         perfKernel
	takesFile   bool
	addFlags    func(*perfRun, *cobra.Command)
}

func perfKernels() []perfKernelSpec {
	return []perfKernelSpec{
		{name: "stream", short: "STREAM copy, add, read and write by size", run: tableKernel((*perfRun).showStream)},
		{name: "latency", short: "The launch of an empty parallel loop", run: tableKernel((*perfRun).showLaunch)},
		{name: "gather", short: "The sum of an array in random order", run: tableKernel((*perfRun).showGather)},
		{name: "pingpong", short: "Messages between pairs of threads", run: perfPingPong},
		{name: "halopong", short: "Messages between the neighbours of a matrix split by rows", run: perfHaloPong,
			takesFile: true, addFlags: (*perfRun).addPartsFlag},
		{name: "spmv", short: "A sparse matrix times a vector, with each term of its bound", run: bounded(perfSpMV),
			takesFile: true, addFlags: (*perfRun).addPartsFlag},
		{name: "symmetrize", short: "The pattern of A + A'", run: bounded(perfSymmetrize), takesFile: true},
		{name: "fill", short: "Set arrays of rank 1 to 8, and a strided view",
			run: bounded(func(ctx context.Context, p *perfRun) error { return p.Fill(ctx, p.either(1<<24, 1e8)) })},
		{name: "hexgrad", short: "The gradient operator of 8-node hexahedra",
			run: bounded(func(ctx context.Context, p *perfRun) error { return p.HexGrad(ctx, 10, 19) })},
		{name: "hgrad", short: "The trilinear H(grad) basis, one cell at a time and across vector lanes", addFlags: (*perfRun).addHGradFlags,
			run: bounded(func(ctx context.Context, p *perfRun) error { return p.HGrad(ctx, p.hgrad) })},
		{name: "gramschmidt", short: "Modified Gram-Schmidt on 32 columns",
			run: bounded(func(ctx context.Context, p *perfRun) error { return p.GramSchmidt(ctx, 10, 19) })},
		{name: "atomic", short: "Serial, atomic and unsynchronized updates of one counter",
			run: bounded(func(ctx context.Context, p *perfRun) error { return p.Atomic(ctx, p.either(1<<17, 1<<20)) })},
		{name: "histogram", short: "Count adjacent pairs into a 16 x 16 table",
			run: bounded(func(ctx context.Context, p *perfRun) error { return p.Histogram(ctx, 12, p.either(24, 28)) })},
	}
}

// bounded gives a kernel the model before it runs, and runs it again if it proves that model too slow.
func bounded(kernel perfKernel) perfKernel {
	return func(ctx context.Context, p *perfRun) error {
		if err := p.loadModel(ctx); err != nil {
			return err
		}
		err := kernel(ctx, p)
		if err != nil || !slices.ContainsFunc(p.Cases, func(c report.Case) bool { return p.disproves(p.Model, c.Timing) }) {
			return err
		}
		if p.Model, err = p.recalibrate(ctx); err != nil {
			return err
		}
		p.Cases = nil
		return kernel(ctx, p)
	}
}

// either chooses a size by --full.
func (p *perfRun) either(quick, full int) int {
	if p.full {
		return full
	}
	return quick
}

func (p *perfRun) addPartsFlag(command *cobra.Command) {
	command.Flags().IntVar(&p.parts, "parts", 0, "split the rows into `P` parts, each with a thread of its own")
}

func (p *perfRun) addHGradFlags(command *cobra.Command) {
	p.hgrad.FlushBytes = 192 << 20
	command.Flags().IntVar(&p.hgrad.Order, "order", 2, "the degree that the Gauss rule integrates; it has order/2+1 points on each axis")
	command.Flags().IntVar(&p.hgrad.Cells, "cells", 4096, "cells in each workset")
	command.Flags().IntVar(&p.hgrad.Worksets, "worksets", 8, "worksets, between which the cache is flushed")
}

func (p *perfRun) checkFlags(command *cobra.Command) error {
	for _, f := range []struct {
		name               string
		value, least, most int
	}{
		{"parts", p.parts, 1, transport.MaxThreadRanks},
		{"order", p.hgrad.Order, 0, 31},
		{"cells", p.hgrad.Cells, 1, 1 << 30},
		{"worksets", p.hgrad.Worksets, 1, 1 << 16},
	} {
		if command.Flags().Changed(f.name) && (f.value < f.least || f.value > f.most) {
			return usageErrorf("--%s is %d; expected %d to %d", f.name, f.value, f.least, f.most)
		}
	}
	return nil
}

// eachInput opens FILE or, without one, each of some built-in problems.
func (p *perfRun) eachInput(ctx context.Context, builtIn []string, body func(*input) error) error {
	if p.file != "" {
		builtIn = []string{p.file}
	}
	for _, name := range builtIn {
		in, err := p.open(ctx, name)
		if err != nil {
			return err
		}
		err = body(in)
		in.close()
		if err != nil {
			return named(name, err)
		}
	}
	return nil
}

// eachPattern is eachInput for a kernel that touches no numbers. Of a built-in problem it keeps a triangle, or all for zero.
func (p *perfRun) eachPattern(ctx context.Context, builtIn []string, keep crs.Triangle, body func(string, *crs.Pattern) error) error {
	if p.file != "" {
		keep = 0
	}
	return p.eachInput(ctx, builtIn, func(in *input) error {
		read := readWholePattern[float64]
		if in.isComplex() {
			read = readWholePattern[complex128]
		}
		pattern, err := read(in, keep)
		if err != nil {
			return err
		}
		return body(in.name, pattern)
	})
}

func readWholePattern[T crs.Scalar](in *input, keep crs.Triangle) (*crs.Pattern, error) {
	m, err := readMatrix[T](in, keep, 0)
	if err != nil {
		return nil, err
	}
	return m.Pattern(), nil
}

// perfGrids go from the first-level cache to well beyond the last.
func (p *perfRun) perfGrids() []string {
	grids := []string{"gallery:poisson3d:8", "gallery:poisson3d:16", "gallery:poisson3d:32", "gallery:poisson3d:64", "gallery:elasticity3d:38"}
	if p.full {
		grids = append(grids, "gallery:poisson3d:160", "gallery:elasticity3d:64")
	}
	return grids
}

func perfSymmetrize(ctx context.Context, p *perfRun) error {
	return p.eachPattern(ctx, p.perfGrids(), crs.Lower, func(name string, pattern *crs.Pattern) error { return p.Symmetrize(ctx, name, pattern) })
}

func perfSpMV(ctx context.Context, p *perfRun) error {
	return p.spmv(ctx, microbench.OnThreads(ctx, max(p.parts, 1)))
}

// spmv runs on the pool of threads if the launcher has one rank.
func (p *perfRun) spmv(ctx context.Context, l microbench.Launcher) error {
	return p.eachInput(ctx, p.perfGrids(), func(in *input) error {
		if in.isComplex() {
			return multiplyInput[complex128](ctx, p, l, in)
		}
		return multiplyInput[float64](ctx, p, l, in)
	})
}

func multiplyInput[T crs.Scalar](ctx context.Context, p *perfRun, l microbench.Launcher, in *input) error {
	m, err := readMatrix[T](in, 0, 0)
	if err == nil {
		err = m.CheckFinite()
	}
	if err != nil {
		return err
	}
	if l.Ranks == 1 {
		return microbench.SpMV(ctx, &p.Bench, in.name, m)
	}
	var halo perf.Table
	if p.modelFile != "" {
		halo = p.Model.HaloPong
	}
	return microbench.SplitSpMV(ctx, &p.Bench, l, in.name, m, halo)
}
