package suite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/machine"
	"github.com/tacho-solver/tacho/internal/measure/microbench"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method/reference"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/perf"
)

// tableKernel measures the model, and shows its table of that name, or all of them for "".
func (r *Run) tableKernel(name, short string) Kernel {
	return Kernel{name, short, onGPU, func(ctx context.Context) error {
		m, err := r.measureTables(ctx, name == "")
		shows := func(table string) bool { return err == nil && (name == "" || name == table) }
		if shows("latency") {
			r.showLaunch(m)
		}
		if shows("stream") {
			err = r.showStream(m)
		}
		if shows("gather") {
			r.show("Sum of an array in random order", report.Case{Benchmark: "gather", Name: "gather", Threads: m.Threads}, m.Gather)
		}
		if shows("one thread") {
			r.showCosts(m)
		}
		if r.GPU && shows("stream") {
			r.show("Copy from the host", report.Case{Benchmark: "stream", Name: "upload"}, r.gpuTables.Upload)
			r.show("Copy to the host", report.Case{Benchmark: "stream", Name: "download"}, r.gpuTables.Download)
		} else if shows("messages") {
			r.show("Ping-pong: half of a round trip", report.Case{Benchmark: "pingpong", Name: "pingpong"}, m.PingPong)
			r.show("Halo-pong: half of a round trip", report.Case{Benchmark: "halopong", Name: "halopong"}, m.HaloPong)
		}
		return err
	}}
}

// measureTables returns the tables of this moment or, if best, the cached model that they have improved, which the run
// keeps. A given model stands for both.
func (r *Run) measureTables(ctx context.Context, best bool) (*perf.Model, error) {
	if r.GPU {
		return r.gpuTables.Model(), nil
	}
	if r.Machine.Given {
		return r.Machine.Model, r.LoadModel(ctx)
	}
	measured, err := perf.Calibrate(ctx, perf.Options{Threads: r.Threads, Full: r.Full})
	if err == nil && (best || r.Saves) {
		err = reference.Measure(ctx, measured, machine.Suites()...)
	}
	if err != nil {
		return nil, err
	}
	if r.Model = perf.Remember(ctx, measured); best {
		return r.Model, nil
	}
	return measured, nil
}

func (r *Run) show(title string, like report.Case, t perf.Table) {
	r.RecordTable(like, t)
	r.Tables = append(r.Tables, Table{title, report.RateTable([]string{like.Name}, t)})
}

// showLaunch comes before any other table.
func (r *Run) showLaunch(m *perf.Model) {
	for _, point := range m.Launch {
		r.Cases = append(r.Cases, report.Case{Benchmark: "latency", Name: "latency", Size: point.Size, Unit: "iterations",
			Threads: m.Threads, Timing: report.Timing{Seconds: point.Seconds}})
	}
	r.Tables = append(r.Tables, Table{"Launch of an empty parallel loop", report.CaseTable(r.Cases)})
}

// showCosts shows the tables behind the expected times.
func (r *Run) showCosts(m *perf.Model) {
	rows := [][]string{{"unit", "size", "time"}}
	add := func(name string, t perf.Table) {
		for _, p := range t {
			rows = append(rows, []string{name, fmt.Sprint(p.Size), report.Seconds(p.Seconds)})
			r.Cases = append(r.Cases, report.Case{Benchmark: "cost", Name: name, Size: p.Size, Threads: m.Threads, Timing: report.Timing{Seconds: p.Seconds}})
		}
	}
	add("dependent load", m.Chase)
	add("first touch", m.Touch)
	for _, name := range slices.Sorted(maps.Keys(m.Routines)) {
		add(name, m.Routines[name])
	}
	if len(rows) > 1 {
		r.Tables = append(r.Tables, Table{"One thread's time for a unit of work", rows})
	}
}

func (r *Run) showStream(m *perf.Model) error {
	var names []string
	var raws, correcteds []perf.Table
	for _, s := range []perf.Stream{perf.Copy, perf.Add, perf.Read, perf.Write} {
		raw, rawErr := m.Raw(s)
		corrected, err := m.Corrected(s)
		if err = cmp.Or(rawErr, err); err != nil {
			return err
		}
		r.RecordTable(report.Case{Benchmark: "stream", Name: string(s), Threads: m.Threads}, raw)
		for i, point := range corrected {
			r.Cases[len(r.Cases)-len(raw)+i].CorrectedSeconds = point.Seconds
		}
		names, raws, correcteds = append(names, string(s)), append(raws, raw), append(correcteds, corrected)
	}
	r.Tables = append(r.Tables,
		Table{"STREAM: one transaction for each value of an array", report.RateTable(names, raws...)},
		Table{"STREAM, less the launch latency", report.RateTable(names, correcteds...)})
	return nil
}

func (r *Run) atomic(ctx context.Context) error {
	if r.GPU { // where each update of one counter takes far longer
		return r.device.Atomic(ctx, r.either(1<<14, 1<<17))
	}
	return r.device.Atomic(ctx, r.either(1<<17, 1<<20))
}

// launcher returns the ranks of the MPI job. Without one the ranks are threads: Parts of them, or else so many.
func (r *Run) launcher(ctx context.Context, threads int) microbench.Launcher {
	if r.MPI {
		return r.ranks
	}
	return microbench.OnThreads(ctx, cmp.Or(r.Parts, min(threads, message.MaxThreadRanks)))
}

// pingPong saves the table of host buffers between MPI's ranks, for symbolic --ranks.
func (r *Run) pingPong(ctx context.Context) error {
	l := r.launcher(ctx, max(2, r.Threads))
	t, err := microbench.PingPong(l, r.either(20, 24))
	r.show("Half of a round trip", report.Case{Name: "pingpong", Parts: l.Ranks}, t)
	if err == nil && r.Saves && len(t) > 0 && r.MPI && !r.GPU {
		if err = r.LoadModel(ctx); err == nil {
			r.Model.PingPong = t
		}
	}
	return err
}

// haloPong saves its table, but does not cache it, since it belongs to one matrix.
func (r *Run) haloPong(ctx context.Context) error {
	l := r.launcher(ctx, max(2, r.Threads))
	return r.eachPattern(ctx, []string{"gallery:poisson3d:32"}, 0, func(name string, pattern *crs.Pattern) error {
		t, err := microbench.HaloPong(l, pattern, r.either(20, 24))
		r.show(fmt.Sprintf("Half of a round trip between the neighbours of %s in %d parts", name, l.Ranks),
			report.Case{Name: "halopong", Matrix: name, Parts: l.Ranks}, t)
		if err == nil && r.Saves && len(t) > 0 {
			if err = r.LoadModel(ctx); err == nil {
				r.Model.HaloPong = t
			}
		}
		return err
	})
}

// grids go from the first-level cache to well beyond the last.
func (r *Run) grids() []string {
	grids := []string{"gallery:poisson3d:8", "gallery:poisson3d:16", "gallery:poisson3d:32", "gallery:poisson3d:64", "gallery:elasticity3d:38"}
	if r.Full {
		grids = append(grids, "gallery:poisson3d:160", "gallery:elasticity3d:64")
	}
	return grids
}

func (r *Run) symmetrize(ctx context.Context) error {
	return r.eachPattern(ctx, r.grids(), crs.Lower, func(name string, pattern *crs.Pattern) error { return r.Symmetrize(ctx, name, pattern) })
}

func (r *Run) spmv(ctx context.Context) error {
	return r.eachFile(ctx, r.grids(), func(in *input.File) error {
		if !in.IsComplex() {
			return multiply(ctx, r, in, r.device.SpMV)
		}
		if r.GPU {
			return input.Usagef("--device cuda takes float64 and float32, and this problem is complex128; --device cpu takes it")
		}
		return multiply(ctx, r, in, func(ctx context.Context, name string, m *crs.Matrix[complex128]) error {
			return microbench.SpMV(ctx, &r.Bench, name, m)
		})
	})
}

// multiply splits the matrix among the ranks, or gives it to whole if there is only one.
func multiply[T crs.Scalar](ctx context.Context, r *Run, in *input.File, whole func(context.Context, string, *crs.Matrix[T]) error) error {
	m, err := input.Matrix[T](in, 0, 0)
	if err == nil {
		err = m.CheckFinite()
	}
	if err != nil {
		return err
	}
	l := r.launcher(ctx, 1)
	if l.Ranks == 1 {
		return whole(ctx, in.Name, m)
	}
	var halo perf.Table
	if r.Machine.Given && !r.GPU {
		halo = r.Machine.Model.HaloPong
	}
	return microbench.SplitSpMV(ctx, &r.Bench, l, in.Name, m, halo)
}

// eachFile opens the run's file or, without one, each of some built-in problems.
func (r *Run) eachFile(ctx context.Context, builtIn []string, body func(*input.File) error) error {
	if r.File != "" {
		builtIn = []string{r.File}
	}
	for _, name := range builtIn {
		if err := r.Files.With(ctx, name, body); err != nil {
			return input.Named(name, err)
		}
	}
	return nil
}

// eachPattern is eachFile for a kernel that touches no numbers. Of a built-in problem it keeps a triangle, or all for zero.
func (r *Run) eachPattern(ctx context.Context, builtIn []string, keep crs.Triangle, body func(string, *crs.Pattern) error) error {
	if r.File != "" {
		keep = 0
	}
	return r.eachFile(ctx, builtIn, func(in *input.File) error {
		if in.IsComplex() {
			return withPattern[complex128](in, keep, body)
		}
		return withPattern[float64](in, keep, body)
	})
}

func withPattern[T crs.Scalar](in *input.File, keep crs.Triangle, body func(string, *crs.Pattern) error) error {
	m, err := input.Matrix[T](in, keep, 0)
	if err != nil {
		return err
	}
	return body(in.Name, m.Pattern())
}
