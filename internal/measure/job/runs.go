package job

import (
	"context"
	"runtime"

	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// eachRun does a job's body as often as --runs says. The later runs write nothing, and only their times are kept.
// So is the peak memory of the first, which is not blurred by the garbage of another.
func (j *job) eachRun(ctx context.Context, body func(context.Context, *job) error) error {
	var saved *factorfile.File
	if j.Runs > 1 {
		saved = j.saved // which loading lets go
	}
	if err := body(ctx, j); err != nil {
		return err
	}
	if j.run.Survey.Reordered == nil {
		j.run.PeakRSSBytes = max(j.run.PeakRSSBytes, memory.PeakRSS())
	}
	silent := j.Silent()
	silent.CompareSerial, silent.afterwards = false, nil
	for range j.Runs - 1 {
		runtime.GC()
		again := *j
		again.Settings, again.run, again.saved, again.later = silent, j.run.Again(), saved, true
		if err := body(engine.Watched(ctx, again.run), &again); err != nil {
			return err
		}
		j.run.Sample(&again.run.Result)
	}
	return nil
}
