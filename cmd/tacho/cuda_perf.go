//go:build !static

package main

import (
	"context"

	"github.com/tacho-solver/tacho/internal/cuda"
	"github.com/tacho-solver/tacho/internal/gpubench"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/perf"
)

func (a *app) withDriver(body func(*cuda.Device) error) error {
	d, err := cuda.Open()
	if err != nil {
		return err
	}
	return a.firstError(body(d), d.Close())
}

// givenGPU returns the tables of the GPU in the file of --model, or nil.
func (a *app) givenGPU() *perf.Device {
	if a.modelFile == "" {
		return nil
	}
	return a.model.Device
}

// gpuTables returns the tables of --model, or else measures and caches them.
func (a *app) gpuTables(ctx context.Context, d *cuda.Device, full bool) (*perf.Device, error) {
	if m := a.givenGPU(); m != nil {
		return m, nil
	}
	m, err := gpubench.Calibrate(ctx, d, full)
	if err == nil {
		gpubench.Remember(ctx, m)
	}
	return m, err
}

// judgeByGPU calls judge with the cached tables of the GPU of that name. If there are none, or it finds them too slow
// to be true, as those of a busy GPU are, it is called with those of gpuTables.
func (a *app) judgeByGPU(ctx context.Context, name string, judge func(*perf.Device) (disproved bool, err error)) error {
	if cached := gpubench.Cached(name); cached != nil && a.givenGPU() == nil {
		if disproved, err := judge(cached); !disproved {
			return err
		}
	}
	return a.withDriver(func(d *cuda.Device) error {
		tables, err := a.gpuTables(ctx, d, false)
		if err == nil {
			_, err = judge(tables)
		}
		return err
	})
}

func perfOnGPU(name string) perfKernel {
	return func(ctx context.Context, p *perfRun) error {
		if p.parts > 1 {
			return usageErrorf("--parts does not work with --device cuda")
		}
		return p.withDriver(func(d *cuda.Device) error {
			tables, err := p.runOnGPU(ctx, d, name)
			if err != nil {
				return err
			}
			for i := range p.Cases {
				p.Cases[i].Device = d.Name
			}
			// What is printed and saved is the host's model, with the GPU in it.
			p.Model = nil
			if err := p.loadModel(ctx); err != nil {
				return err
			}
			p.Model = new(*p.Model)
			p.Model.Device = tables
			return nil
		})
	}
}

func (p *perfRun) runOnGPU(ctx context.Context, d *cuda.Device, name string) (tables *perf.Device, err error) {
	b := gpubench.Bench{Bench: &p.Bench, Device: d}
	kernel := map[string]func() error{
		"fill":        func() error { return b.Fill(ctx, p.either(1<<24, 1e8)) },
		"hexgrad":     func() error { return b.HexGrad(ctx, 10, 19) },
		"gramschmidt": func() error { return b.GramSchmidt(ctx, 10, 19) },
		"histogram":   func() error { return b.Histogram(ctx, 12, p.either(24, 28)) },
		"atomic":      func() error { return b.Atomic(ctx, p.either(1<<14, 1<<17)) },
		"spmv":        func() error { return p.spmvOnGPU(ctx, b) },
	}[name]
	if tables, err = p.gpuTables(ctx, d, p.full); err != nil {
		return nil, err
	}
	if kernel != nil {
		p.Model = gpubench.Floor(tables)
		return tables, kernel()
	}
	return tables, p.showGPU(tables, name)
}

// showGPU shows the table of that name, or all of them for "".
func (p *perfRun) showGPU(tables *perf.Device, name string) error {
	for _, table := range []struct {
		name string
		show func(*perf.Model) error
	}{{"latency", p.showLaunch}, {"stream", p.showStream}, {"gather", p.showGather}} {
		if name == "" || name == table.name {
			if err := table.show(tables.Model()); err != nil {
				return err
			}
		}
	}
	if name == "" || name == "stream" {
		p.showTable("Copy from the host", report.Case{Benchmark: "stream", Name: "upload"}, tables.Upload)
		p.showTable("Copy to the host", report.Case{Benchmark: "stream", Name: "download"}, tables.Download)
	}
	return nil
}

func (p *perfRun) spmvOnGPU(ctx context.Context, b gpubench.Bench) error {
	return p.eachInput(ctx, p.perfGrids(), func(in *input) error {
		if in.isComplex() {
			return refuseOnGPU[complex128]()
		}
		m, err := readMatrix[float64](in, 0, 0)
		if err == nil {
			err = m.CheckFinite()
		}
		if err != nil {
			return err
		}
		return b.SpMV(ctx, in.name, m)
	})
}
