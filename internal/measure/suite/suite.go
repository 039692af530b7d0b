// Package suite runs the kernels of "tacho perf": on this process's threads, on a GPU, or between the ranks of an MPI
// job. A kernel is written once, against the device and the launcher that the place gives it.
package suite

import (
	"cmp"
	"context"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/machine"
	"github.com/tacho-solver/tacho/internal/measure/microbench"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/perf"
)

// A Run is the options of one kernel's run, and then its results. It has no cases on a rank other than the first.
type Run struct {
	Machine        machine.Source
	Files          input.Opener
	File           string // the matrix, or "" for built-in problems
	Full, GPU, MPI bool
	Saves          bool // the model is to be saved, with the table of messages that the kernel measures
	Parts          int
	PartsGiven     bool
	HGradOptions   microbench.HGradOptions

	microbench.Bench
	Tables []Table // what people see
	Rank   int

	device    device
	gpuTables *perf.Device        // nil on the host
	ranks     microbench.Launcher // zero without MPI
}

// A Table is rows of text, under a title or "".
type Table struct {
	Title string
	Rows  [][]string
}

// A device has the kernels that run both on the host and on a GPU.
type device interface {
	Fill(ctx context.Context, n int) error
	HexGrad(ctx context.Context, minLog, maxLog int) error
	GramSchmidt(ctx context.Context, minLog, maxLog int) error
	Histogram(ctx context.Context, minLog, maxLog int) error
	Atomic(ctx context.Context, updates int) error
	SpMV(ctx context.Context, name string, a *crs.Matrix[float64]) error
}

// A Kernel is one benchmark.
type Kernel struct {
	Name, Short string
	Traits
	run func(context.Context) error
}

// Traits say what a kernel takes and where it runs.
type Traits uint8

// The traits.
const (
	TakesFile Traits = 1 << iota
	TakesParts
	bounded // it is set against the model
	onGPU
	onRanks
)

// Has reports whether t includes a trait.
func (t Traits) Has(trait Traits) bool { return t&trait != 0 }

// Kernels lists the kernels of a run. The first has no name, and measures the whole model.
func (r *Run) Kernels() []Kernel {
	return []Kernel{
		r.tableKernel("", "Measure this machine's tables, or run a kernel benchmark against them"),
		r.tableKernel("stream", "STREAM copy, add, read and write by size"),
		r.tableKernel("latency", "The launch of an empty parallel loop"),
		r.tableKernel("gather", "The sum of an array in random order"),
		{"pingpong", "Messages between pairs of threads", onRanks, r.pingPong},
		{"halopong", "Messages between the neighbours of a matrix split by rows", TakesFile | TakesParts | onRanks, r.haloPong},
		{"spmv", "A sparse matrix times a vector, with each term of its bound", TakesFile | TakesParts | bounded | onGPU | onRanks, r.spmv},
		{"symmetrize", "The pattern of A + A'", TakesFile | bounded, r.symmetrize},
		{"fill", "Set arrays of rank 1 to 8, and a strided view", bounded | onGPU,
			func(ctx context.Context) error { return r.device.Fill(ctx, r.either(1<<24, 1e8)) }},
		{"hexgrad", "The gradient operator of 8-node hexahedra", bounded | onGPU,
			func(ctx context.Context) error { return r.device.HexGrad(ctx, 10, 19) }},
		{"hgrad", "The trilinear H(grad) basis, one cell at a time and across vector lanes", bounded,
			func(ctx context.Context) error { return r.HGrad(ctx, r.HGradOptions) }},
		{"gramschmidt", "Modified Gram-Schmidt on 32 columns", bounded | onGPU,
			func(ctx context.Context) error { return r.device.GramSchmidt(ctx, 10, 19) }},
		{"atomic", "Serial, atomic and unsynchronized updates of one counter", bounded | onGPU, r.atomic},
		{"histogram", "Count adjacent pairs into a 16 x 16 table", bounded | onGPU,
			func(ctx context.Context) error { return r.device.Histogram(ctx, 12, r.either(24, 28)) }},
	}
}

// either chooses a size by Full.
func (r *Run) either(quick, full int) int {
	if r.Full {
		return full
	}
	return quick
}

// Do runs one of the run's kernels.
func (r *Run) Do(ctx context.Context, k Kernel) (err error) {
	place, err := r.check(k)
	if err != nil {
		return err
	}
	if r.Probes, err = probe.Selected(); err != nil {
		return err
	}
	r.Threads, r.Patience, r.device = r.Machine.Threads, time.Duration(r.either(50, 250))*time.Millisecond, &r.Bench
	r.HGradOptions.FlushBytes = 192 << 20
	defer r.Machine.Progress.Show(cmp.Or(k.Name, "measuring this machine"), nil)()
	r.Machine.Progress = nil // the terminal has one line
	pprof.Do(ctx, pprof.Labels("phase", cmp.Or(k.Name, "calibrate")), func(ctx context.Context) { err = place(ctx, k) })
	for i := range r.Cases {
		c := &r.Cases[i]
		c.Schema, c.Benchmark, c.Threads = report.Schema, cmp.Or(c.Benchmark, k.Name), cmp.Or(c.Threads, r.Threads)
	}
	if r.Tables == nil && len(r.Cases) > 0 {
		r.Tables = []Table{{Rows: report.CaseTable(r.Cases)}}
	}
	return err
}

// check refuses options that are out of range or do not suit the kernel, and returns the place where it runs.
func (r *Run) check(k Kernel) (place func(context.Context, Kernel) error, err error) {
	place, trait, flag := r.runOnHost, Traits(0), ""
	if r.MPI {
		place, trait, flag = r.runOnRanks, onRanks, "--mpi"
	} else if r.GPU {
		place, trait, flag = r.runOnGPU, onGPU, "--device cuda"
	}
	if trait != 0 && !k.Has(trait) {
		return nil, input.Usagef("%s does not run with %s", strings.TrimSpace("tacho perf "+k.Name), flag)
	}
	within := func(name string, value, least, most int) {
		if err == nil && (value < least || value > most) {
			err = input.Usagef("--%s is %d; expected %d to %d", name, value, least, most)
		}
	}
	if r.PartsGiven {
		within("parts", r.Parts, 1, message.MaxThreadRanks)
	}
	within("order", r.HGradOptions.Order, 0, 31)
	within("cells", r.HGradOptions.Cells, 1, 1<<30)
	within("worksets", r.HGradOptions.Worksets, 1, 1<<16)
	return place, err
}

// runOnHost gives a bounded kernel the model before it runs, and measures again if it proves that model too slow.
func (r *Run) runOnHost(ctx context.Context, k Kernel) (err error) {
	if !k.Has(bounded) {
		return k.run(ctx)
	}
	if err = r.LoadModel(ctx); err == nil {
		err = k.run(ctx)
	}
	if err == nil && slices.ContainsFunc(r.Cases, func(c report.Case) bool { return r.Machine.Disproves(c.Efficiency) }) {
		_, err = r.Machine.Recalibrate(ctx)
	}
	if err != nil {
		return err
	}
	r.Machine.Enter(ctx, r.Writes)
	return r.Machine.Sharpen(ctx, r.Rejudge)
}

// LoadModel gives the run the machine's model, unless it has one.
func (r *Run) LoadModel(ctx context.Context) (err error) {
	if r.Model == nil {
		r.Model, err = r.Machine.Load(ctx)
	}
	return err
}
