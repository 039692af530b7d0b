//go:build !static

package suite

// The places that need a library of the system: a GPU, and the ranks of an MPI job.
//
// A rank that fails must not leave the others waiting, and the job prints one message. So the ranks meet before each
// measurement and at the end, and a rank that has failed goes straight to the end: all then learn, at their next
// meeting, which was the first. Only a failure within a measurement cannot be told, and the launcher ends that job.

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"slices"

	"github.com/tacho-solver/tacho/internal/gpu"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/measure/gpubench"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/microbench"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/ranks/mpi"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/perf"
)

// runOnGPU leaves the run the host's model, with the GPU's tables in it.
func (r *Run) runOnGPU(ctx context.Context, k Kernel) error {
	if r.Parts > 1 {
		return input.Usagef("--parts does not work with --device cuda")
	}
	return gpubench.WithDevice(func(d *cuda.Device) (err error) {
		if r.gpuTables, err = gpubench.TablesOf(ctx, &r.Machine, d, r.Full); err != nil {
			return err
		}
		r.Model, r.device = gpu.Floor(r.gpuTables), gpubench.Bench{Bench: &r.Bench, Device: d}
		if err := k.run(ctx); err != nil {
			return err
		}
		for i := range r.Cases {
			r.Cases[i].Device = d.Name
		}
		if r.Model, err = r.Machine.Load(ctx); err == nil {
			r.Model.Device = r.gpuTables
		}
		return err
	})
}

// A rank is one process's side of a run.
type rank struct {
	*Run
	world  mpi.World
	link   *message.Link
	gpu    *cuda.Device // or nil
	failed int          // the first rank that is known to have failed, or -1
	broken bool         // this one failed within a measurement
}

var errOtherRank = errors.New("another rank has failed")

// runOnRanks returns a failure only on the first rank that had one.
func (r *Run) runOnRanks(ctx context.Context, k Kernel) error {
	var own error
	err := mpi.Run(func(w mpi.World) error {
		p := &rank{Run: r, world: w, link: &message.Link{Network: w}, failed: -1}
		r.Rank = w.Rank()
		if own = p.start(ctx, k); p.broken {
			return own
		}
		if p.failed < 0 {
			_ = p.meet(own != nil) // the link keeps its error
		}
		if p.failed != r.Rank {
			own = nil
		}
		if r.Rank > 0 || p.failed >= 0 {
			r.Cases = nil
		}
		return p.link.Err()
	})
	if err != nil {
		return err
	}
	return own
}

// meet tells the others whether this rank has failed, and returns an error if any has.
func (p *rank) meet(failed bool) (err error) {
	if p.failed, err = message.FirstFailure(p.link, failed); err == nil && p.failed >= 0 {
		return errOtherRank
	}
	return err
}

func (p *rank) start(ctx context.Context, k Kernel) error {
	switch {
	case p.Parts > 0:
		return input.Usagef("--parts does not work with --mpi: each rank is a part")
	case p.File == "-":
		return input.Usagef("every rank reads FILE, so it cannot be standard input")
	case p.world.Size() < 2:
		return input.Usagef("messages need two ranks or more: run it under mpiexec -n 2")
	case !p.GPU:
		return p.measure(ctx, k, "host buffers", "")
	}
	return gpubench.WithDevice(func(d *cuda.Device) error {
		if p.gpu = d; p.world.CUDAAware() {
			return p.measure(ctx, k, "device buffers", d.Name)
		}
		return p.measure(ctx, k, "device buffers, staged through the host", d.Name)
	})
}

// measure runs the kernel, and labels its results with where the messages lay.
func (p *rank) measure(ctx context.Context, k Kernel, buffers, device string) (err error) {
	p.ranks = microbench.Launcher{Ranks: p.world.Size(), Run: func(body func(*message.Link) error) error { return p.launch(ctx, body) }}
	if k.Has(bounded) {
		defer func() { p.Model = nil }() // it is no one machine's
		if err := p.modelAllMemories(ctx); err != nil {
			return err
		}
	}
	err = k.run(ctx)
	for i := range p.Cases {
		c := &p.Cases[i]
		c.Threads, c.Ranks, c.Buffers, c.Device = 1, p.ranks.Ranks, buffers, device
	}
	if p.Tables == nil && len(p.Cases) > 0 {
		p.Tables = []Table{{"A sparse matrix times a vector", report.CaseTable(p.Cases)}}
	}
	for i := range p.Tables {
		p.Tables[i].Title += ": " + buffers + ", " + p.world.Library()
	}
	return err
}

// launch runs one measurement, unless a rank has failed.
func (p *rank) launch(ctx context.Context, body func(*message.Link) error) (err error) {
	if err := p.meet(false); err != nil {
		return err
	}
	defer func() { p.broken = err != nil }()
	if p.gpu == nil {
		return body(p.link)
	}
	return gpubench.WithMemory(ctx, p.gpu, func(m microbench.Multiplier) error {
		return body(&message.Link{Network: &message.Resident{Network: p.world, Memory: m, Direct: p.world.CUDAAware()}})
	})
}

// modelAllMemories gives rank 0 the model of as many memories like its own as the ranks use, streaming side by side.
func (p *rank) modelAllMemories(ctx context.Context) error {
	memories, err := p.countMemories()
	if err != nil || p.Rank > 0 {
		return err
	}
	if p.gpu == nil {
		err = p.LoadModel(ctx)
	} else if p.gpuTables, err = gpubench.TablesOf(ctx, &p.Machine, p.gpu, false); err == nil {
		p.Model = p.gpuTables.Model()
	}
	if err != nil {
		return err
	}
	p.Model = new(*p.Model)
	for _, table := range []*perf.Table{&p.Model.Copy, &p.Model.Add, &p.Model.Read, &p.Model.Write} {
		*table = slices.Clone(*table)
		for i := range *table {
			(*table)[i].Size *= int64(memories)
		}
	}
	return nil
}

// countMemories returns, on rank 0, how many machines or GPUs the ranks use.
func (p *rank) countMemories() (int, error) {
	if err := p.meet(false); err != nil {
		return 0, err
	}
	place, _ := os.Hostname()
	if p.gpu != nil {
		place += " " + os.Getenv("CUDA_VISIBLE_DEVICES")
	}
	places, err := message.Gather(p.link, sha256.Sum256([]byte(place)))
	distinct := map[[sha256.Size]byte]bool{}
	for _, place := range places {
		distinct[place] = true
	}
	return len(distinct), err
}
