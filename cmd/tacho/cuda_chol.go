//go:build !static

package main

import (
	"cmp"
	"context"
	"time"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cuda"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpubench"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/perf"
)

// gpuState is the flag --device, and the GPU that all the files of a chol command share.
type gpuState struct {
	device   deviceKind
	gpu      *cuda.Device
	reported time.Duration // of the GPU's setup, by earlier files
}

func (a *app) withOpenGPU(body func() error) (err error) {
	if a.gpu, err = cuda.Open(); err != nil {
		return err
	}
	return a.firstError(body(), a.gpu.Close())
}

func refuseOnGPU[T crs.Scalar]() error {
	return usageErrorf("--device cuda takes float64 and float32, and this problem is %T; --device cpu takes it", T(0))
}

// cholOnGPU is cholOnCPU for --device cuda.
func cholOnGPU[T crs.Scalar](ctx context.Context, j *job[T]) error {
	switch j := any(j).(type) {
	case *job[float32]:
		return cholOnGPUIn(ctx, j)
	case *job[float64]:
		if j.flags.precision == mixedPrecision {
			return cholMixedOnGPU(ctx, j)
		}
		return cholOnGPUIn(ctx, j)
	}
	return refuseOnGPU[T]()
}

func (j *job[T]) gpuOptions() []cuda.Option {
	return []cuda.Option{cuda.WithThreads(j.threads), cuda.WithMaxMemory(int64(j.flags.maxMemory)), cuda.WithRefinementSteps(j.flags.refine)}
}

func cholOnGPUIn[T float32 | float64](ctx context.Context, j *job[T]) error {
	transfers := watchTransfers(j)
	var f *cuda.Factor[T]
	err := j.factor(ctx, func(ctx context.Context) (err error) {
		f, err = cuda.Factorize(ctx, j.gpu, j.analysis, j.matrix, j.gpuOptions()...)
		return err
	}, func(ctx context.Context) error { return f.Refactorize(ctx, j.matrix) })
	if err == nil {
		err = j.solve(ctx, f)
	}
	if err == nil {
		err = j.run.Extend(ctx, "check", func(context.Context) error { return j.inspect(f) })
	}
	if f != nil {
		err = cmp.Or(err, f.Close())
	}
	if err != nil {
		return err
	}
	return judgeOnGPU[T](ctx, j, transfers)
}

func cholMixedOnGPU(ctx context.Context, j *job[float64]) error {
	transfers := watchTransfers(j)
	f, err := solveMixed(ctx, j, func(ctx context.Context, a *crs.Matrix[float64], _ ...cholesky.Option) (*cuda.Mixed, error) {
		return cuda.FactorizeMixed(ctx, j.gpu, j.analysis, a, j.gpuOptions()...)
	})
	if err == nil {
		err = j.run.Extend(ctx, "check", func(context.Context) error { return j.inspect(f) })
	}
	if f != nil {
		err = cmp.Or(err, f.Close())
	}
	switch {
	case err != nil:
		return err
	case f.Fallback() != "":
		return judgeOnGPU[float64](ctx, j, transfers)
	}
	return judgeOnGPU[float32](ctx, j, transfers)
}

// A transferLog takes the transfers out of the phases in which they happen.
type transferLog struct {
	last cuda.Transfers
	// first is what the first answer needs: the repeats of --repeat are not in it.
	first cuda.Transfers
	// repeated holds the least copying of a repeat, by phase.
	repeated map[string]time.Duration
}

func watchTransfers[T crs.Scalar](j *job[T]) *transferLog {
	log, solves := &transferLog{last: j.gpu.Transfers(), repeated: map[string]time.Duration{}}, 0
	j.run.Aside = func(phase string) time.Duration {
		now, last := j.gpu.Transfers(), log.last
		log.last = now
		copying := now.Copying - last.Copying
		if phase == "solve" {
			solves++
		}
		if phase == "refactor" || phase == "solve" && solves > 1 && solves <= 1+j.flags.repeat {
			log.repeated[phase] = min(cmp.Or(log.repeated[phase], copying), copying)
		} else {
			log.first.Copying += copying
			log.first.Uploaded += now.Uploaded - last.Uploaded
			log.first.Downloaded += now.Downloaded - last.Downloaded
		}
		return copying + now.Setup - last.Setup
	}
	return log
}

// judgeOnGPU adds the transfer phase, and sets the phases of a factor that stores the type S against the GPU's tables.
func judgeOnGPU[S, T crs.Scalar](ctx context.Context, j *job[T], log *transferLog) error {
	run, setup := j.run, log.last.Setup-j.reported
	run.Aside, run.Device, j.reported = nil, j.gpu.Name(), log.last.Setup
	run.Add("transfer", max(setup+log.first.Copying, time.Nanosecond).Seconds())
	run.Step("transfer", "context and kernels", setup)
	run.Step("transfer", "copies", log.first.Copying)
	for _, phase := range []string{"refactor", "solve"} {
		if copying, ok := log.repeated[phase]; ok {
			run.Step(phase, "copies, not in the phase", copying)
			run.Notef(phase+" with copies", "%s", report.Seconds(run.Find(phase).Seconds+copying.Seconds()))
		}
	}
	factoring, solving := factorWork[S](j.analysis), solveWork[S](j.analysis.Len(), j.analysis.NNZ(), j.b.Cols)
	return j.judgeByGPU(ctx, run.Device, func(tables *perf.Device) (disproved bool, err error) {
		model := gpubench.Floor(tables)
		for name, work := range map[string]perf.Work{"factor": factoring, "refactor": factoring, "solve": solving} {
			if p := run.Find(name); p != nil {
				if err := p.Judge(model, work); err != nil {
					return false, err
				}
				disproved = disproved || p.Efficiency > 1 // no sparse phase reaches its floor on a GPU
			}
		}
		bound, err := tables.TransferBound(float64(log.first.Uploaded), float64(log.first.Downloaded))
		transfer := run.Find("transfer")
		transfer.Bytes = report.Count(log.first.Uploaded + log.first.Downloaded)
		transfer.SetBound(bound, perf.Memory)
		return disproved, err
	})
}
