package job

// With --scratch, --max-memory is for the whole process. The factor gets what the rest leaves.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/perf"
)

// Cap returns the limit of the whole process, or 0.
func (s *Settings) Cap() int64 {
	if s.Scratch == "" {
		return 0
	}
	return s.MaxMemory
}

// Confine has the collector keep to that limit, until the result is called.
func (s *Settings) Confine() (release func()) {
	if s.Cap() == 0 {
		return func() {}
	}
	return memory.Keep(s.Cap() - codeBytes() - s.Cap()/(4*looseShare))
}

const (
	// runtimeBytes are what the collector counts beside the heap.
	runtimeBytes = 8 << 20
	// unseenBytes are the small things that a run holds, and a prediction does not count.
	unseenBytes = 2 << 20
	// One part in looseShare of the limit is left for garbage, and for the gaps of the heap.
	looseShare = 20
	// The next run may hold one part in noise more.
	noise = 50
	// vectorsPerColumn are the solution, the right-hand side, the residual, and a step of refinement.
	vectorsPerColumn = 4
)

// A budget is what the process takes beside its factor.
type budget struct {
	held  int64 // while the factor lives
	early int64 // at its peak before that
}

func (b budget) factorBytes(limit int64) int64 {
	if b.early > limit {
		return 1
	}
	return max(1, limit-limit/looseShare-b.held)
}

// least undoes factorBytes, with a margin for the next run.
func (b budget) least(factorBytes int64) int64 {
	limit := max(b.early+b.early/8, (b.held+factorBytes)*looseShare/(looseShare-1))
	return limit + limit/noise
}

// restate has a refusal name the flag, and count the whole process.
func (b budget) restate(err error, s *Settings) error {
	r, ok := errors.AsType[*scratch.Refusal](err)
	if !ok {
		if e, ok := errors.AsType[*crs.LimitError](err); ok && e.Unit == "" && s.Cap() > 0 {
			e.What, e.Needed, e.Available = "with "+e.What+" the process", b.least(e.Needed), s.Cap()
		}
		return err
	}
	if r.Setting, r.Whose, r.Least = "--scratch", "the whole process ", b.least(r.Least); s.Cap() > 0 {
		r.Available = s.Cap()
	}
	if !r.HasDir {
		r.Setting += " DIR"
	}
	return r
}

func vectorBytes[T crs.Scalar](rows, columns int) int64 {
	return int64(rows) * int64(vectorsPerColumn*columns+checkVectors-3) * int64(scalar.Size[T]())
}

// budget measures what is held now, and adds what is to come. It is of use only under a cap, or after a refusal.
func (j *typed[T]) budget() budget {
	b := budget{held: codeBytes() + runtimeBytes + memory.Live() + vectorBytes[T](j.run.N, max(j.NRHS, j.b.Cols))}
	if peak := memory.PeakRSS(); peak > j.earlierPeak && !j.later && j.run.Find("factor") == nil {
		b.early = peak
	}
	if j.Precision == Mixed && j.a.Matrix != nil {
		b.held += int64(j.a.Matrix.NNZ()+j.run.N*max(j.NRHS, j.b.Cols)) * int64(scalar.Size[T]()) / 2 // the rounded copies
	}
	return b
}

// within calls start with the memory that its factor may take.
func (j *typed[T]) within(ctx context.Context, phase engine.Phase, start func(maxMemory int64) error) error {
	if j.Cap() == 0 {
		err := start(j.MaxMemory)
		if _, refused := errors.AsType[*scratch.Refusal](err); refused {
			return j.budget().restate(err, j.Settings)
		}
		return err
	}
	var b budget
	_ = j.run.Extend(ctx, phase, func(context.Context) error { // which cannot fail
		b = j.budget()
		return nil
	})
	return b.restate(start(b.factorBytes(j.Cap())), j.Settings)
}

func (j *job) noteScratch(bytes int64) {
	if j.Scratch == "" {
		return
	}
	if j.run.ScratchBytes = &bytes; bytes == 0 {
		j.run.Notef("scratch", "none, since the factor fits in memory")
	} else {
		j.run.Notef("scratch", "%s", report.Bytes(bytes))
	}
}

// measureDisk gives a run that needs them the tables of its disk, unless the user's model has some. The factor must be gone.
func (j *job) measureDisk(ctx context.Context) (err error) {
	run := j.run
	if used := run.ScratchBytes != nil && *run.ScratchBytes > 0 || run.Paging != nil && j.Scratch != ""; !used || j.Machine.Given && j.Machine.Model.DiskRead != nil {
		return nil
	}
	memory.Release()
	run.DiskRead, run.DiskWrite, err = scratch.Measure(ctx, j.Scratch)
	if _, full := errors.AsType[*crs.LimitError](err); full { // the result stands without them
		run.DiskRead, run.DiskWrite = nil, nil
		return nil
	}
	return err
}

// predictScratch is for a run of chol whose factor does not fit, and holds so much beside it.
func predictScratch[T crs.Scalar](j *job, a *symbolic.Analysis, b budget, whole int64) error {
	run, limit := j.run, b.factorBytes(j.MaxMemory)
	p, err := method.PredictPaging[T](a, engine.Limits{Threads: j.Files.Threads, MaxMemory: limit, ScratchDir: "."}, whole)
	if err != nil {
		if j.Scratch == "" {
			run.Notef("out of core", "%v", b.restate(err, &Settings{Scratch: ".", MaxMemory: j.MaxMemory}))
			return nil
		}
		return b.restate(err, j.Settings)
	}
	run.Paging = &report.Paging{PredictedScratchBytes: p.Size, PredictedReadBytes: p.Read, PredictedWrittenBytes: p.Written,
		PredictedSolveBytes: p.Solved, LeastMemoryBytes: b.least(p.Least)}
	run.Notef("out of core", "%s in --scratch; a factorization writes %s and reads %s, and a solve reads %s",
		report.Bytes(p.Size), report.Bytes(p.Written), report.Bytes(p.Read), report.Bytes(p.Solved))
	if run.Notef("least memory", "%s, with --scratch", scratch.RoundedUp(run.LeastMemoryBytes)); j.Scratch == "" {
		return nil
	}
	warnings, err := scratch.Check(j.Scratch, p.Size)
	if err != nil {
		run.Warnf(factor.UnsuitableScratch, "%v", err)
	}
	for _, w := range warnings {
		run.Warnf(w.Kind, "%s", w.Message)
	}
	factoring := engine.DiskEffort(float64(p.Read), float64(p.Written))
	run.Forecast[engine.Factoring] = append(run.Forecast[engine.Factoring], factoring...)
	run.Forecast[engine.Solving] = append(run.Forecast[engine.Solving], engine.DiskEffort(float64(p.Solved), 0)...)
	setPrediction(run, j.MaxMemory-j.MaxMemory/looseShare, withDisk(run.Predict, &run.Result, factoring))
	return nil
}

// withDisk has a prediction in memory wait for the disk.
func withDisk(inMemory func(*perf.Model) error, r *report.Result, disk engine.Effort) func(*perf.Model) (float64, error) {
	return func(m *perf.Model) (float64, error) {
		if err := inMemory(m); err != nil {
			return 0, err
		}
		seconds, err := disk.Seconds(m, 1)
		return math.Hypot(seconds, *r.PredictedFactorSeconds), err
	}
}

// codeBytes are those of the program and its libraries, all of which the system may make resident.
func codeBytes() (bytes int64) {
	maps, _ := os.ReadFile("/proc/self/maps") // elsewhere programBytes will do
	for line := range strings.Lines(string(maps)) {
		var lo, hi, inode int64
		var skip string
		if _, err := fmt.Sscanf(line, "%x-%x %s %s %s %d", &lo, &hi, &skip, &skip, &skip, &inode); err == nil && inode != 0 {
			bytes += hi - lo
		}
	}
	return max(bytes, programBytes)
}
