//go:build !static

package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"slices"

	"github.com/tacho-solver/tacho/internal/cuda"
	"github.com/tacho-solver/tacho/internal/gpubench"
	"github.com/tacho-solver/tacho/internal/message"
	"github.com/tacho-solver/tacho/internal/microbench"
	"github.com/tacho-solver/tacho/internal/mpi"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/transport"
	"github.com/tacho-solver/tacho/perf"
)

// A rankRun is one rank's run of a kernel of tacho perf. The ranks meet before each measurement and at the end, and
// so learn of each other's failures.
type rankRun struct {
	*perfRun
	world  mpi.World
	link   *message.Link
	gpu    *cuda.Device
	failed int  // the first rank that failed, or -1
	broken bool // this one failed within a measurement, where others may wait for it
}

var errOtherRank = errors.New("another rank has failed")

func perfOnRanks(name string) perfKernel {
	return func(ctx context.Context, p *perfRun) error {
		var result error
		err := mpi.Run(func(w mpi.World) error {
			r := &rankRun{perfRun: p, world: w, link: &message.Link{Network: w}, failed: -1}
			if result = r.run(ctx, name); r.broken {
				return result
			}
			if r.failed < 0 {
				r.failed, _ = message.FirstFailure(r.link, result != nil) // the link keeps its error
			}
			if r.failed != w.Rank() {
				result = nil
			}
			if w.Rank() > 0 {
				p.profileFile = os.DevNull
			}
			if w.Rank() > 0 || r.failed >= 0 {
				p.Cases = nil
			}
			return r.link.Err()
		})
		if err != nil {
			return p.mpiFailure(ctx, err)
		}
		return result
	}
}

func (r *rankRun) run(ctx context.Context, name string) error {
	switch {
	case r.parts > 0:
		return usageErrorf("--parts does not work with --mpi: each rank is a part")
	case r.file == "-":
		return usageErrorf("every rank reads FILE, so it cannot be standard input")
	case r.world.Size() < 2:
		return usageErrorf("messages need two ranks or more: run it under mpiexec -n 2")
	case !r.onGPU():
		return r.measure(ctx, name, "host buffers")
	}
	return r.withDriver(func(d *cuda.Device) error {
		r.gpu = d
		if r.world.CUDAAware() {
			return r.measure(ctx, name, "device buffers")
		}
		return r.measure(ctx, name, "device buffers, staged through the host")
	})
}

func (r *rankRun) measure(ctx context.Context, name, buffers string) (err error) {
	l := microbench.Launcher{Ranks: r.world.Size(), Run: func(body func(transport.Endpoint) error) error { return r.launch(ctx, body) }}
	switch name {
	case "pingpong":
		err = r.pingPongOnRanks(ctx, l)
	case "halopong":
		err = r.haloPong(ctx, l)
	default:
		err = r.spmvOnRanks(ctx, l)
	}
	for i := range r.Cases {
		if r.Cases[i].Threads, r.Cases[i].Ranks, r.Cases[i].Buffers = 1, l.Ranks, buffers; r.gpu != nil {
			r.Cases[i].Device = r.gpu.Name
		}
	}
	if r.tables == nil && len(r.Cases) > 0 {
		r.tables = []titledTable{{"A sparse matrix times a vector", report.CaseTable(r.Cases)}}
	}
	for i := range r.tables {
		r.tables[i].title += ": " + buffers + ", " + r.world.Library()
	}
	return err
}

func (r *rankRun) meet() (err error) {
	if r.failed, err = message.FirstFailure(r.link, false); err == nil && r.failed >= 0 {
		return errOtherRank
	}
	return err
}

func (r *rankRun) launch(ctx context.Context, body func(transport.Endpoint) error) error {
	err := r.meet()
	if err != nil {
		return err
	}
	if e := (&message.Endpoint{Link: r.link}); r.gpu == nil {
		err = body(e)
	} else {
		err = gpubench.WithMemory(ctx, r.gpu, func(m microbench.Multiplier) error {
			return body(&transport.Resident{Endpoint: e, Memory: m, Direct: r.world.CUDAAware()})
		})
	}
	r.broken = err != nil
	return err
}

// pingPongOnRanks puts the table of host buffers in the model that -o saves, for symbolic --ranks.
func (r *rankRun) pingPongOnRanks(ctx context.Context, l microbench.Launcher) error {
	if err := r.pingPong(l); err != nil || r.output == "" || r.world.Rank() > 0 || r.gpu != nil {
		return err
	}
	if err := r.loadModel(ctx); err != nil {
		return err
	}
	r.Model.PingPong = nil
	for _, c := range r.Cases {
		r.Model.PingPong = append(r.Model.PingPong, perf.Point{Size: c.Size, Seconds: c.Seconds})
	}
	return nil
}

func (r *rankRun) spmvOnRanks(ctx context.Context, l microbench.Launcher) error {
	memories, err := r.countMemories()
	if err == nil && (r.world.Rank() == 0 || r.modelFile != "") {
		err = r.modelOfAll(ctx, memories)
	}
	defer func() { r.Model = nil }() // it is no one machine's
	switch {
	case err != nil:
		return err
	case r.gpu == nil:
		return r.spmv(ctx, l)
	}
	return r.eachInput(ctx, r.perfGrids(), func(in *input) error {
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
		return microbench.ResidentSpMV(ctx, &r.Bench, l, in.name, m)
	})
}

// countMemories returns, on rank 0, how many machines or GPUs the ranks use.
func (r *rankRun) countMemories() (int, error) {
	if err := r.meet(); err != nil {
		return 0, err
	}
	place, _ := os.Hostname()
	if r.gpu != nil {
		place += " " + os.Getenv("CUDA_VISIBLE_DEVICES")
	}
	places, err := message.Gather(r.link, sha256.Sum256([]byte(place)))
	distinct := map[[sha256.Size]byte]bool{}
	for _, place := range places {
		distinct[place] = true
	}
	return max(1, len(distinct)), err
}

// modelOfAll sets the model to that of so many memories like this one, which stream side by side.
func (r *rankRun) modelOfAll(ctx context.Context, memories int) error {
	if r.gpu != nil {
		tables, err := r.gpuTables(ctx, r.gpu, false)
		if err != nil {
			return err
		}
		r.Model = tables.Model()
	} else if err := r.loadModel(ctx); err != nil {
		return err
	}
	r.Model = new(*r.Model)
	for _, table := range []*perf.Table{&r.Model.Copy, &r.Model.Add, &r.Model.Read, &r.Model.Write} {
		*table = slices.Clone(*table)
		for i := range *table {
			(*table)[i].Size *= int64(memories)
		}
	}
	return nil
}
