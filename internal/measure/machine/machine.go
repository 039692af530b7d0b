// Package machine supplies the model against which a run is judged, and measures again when a run proves it wrong.
package machine

import (
	"context"
	"fmt"
	"runtime/debug"
	"runtime/pprof"

	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method/reference"
	"github.com/tacho-solver/tacho/perf"
)

// A Source holds the user's model, or this machine's on so many threads.
type Source struct {
	Threads  int
	Model    *perf.Model // nil until it is given or loaded
	Given    bool        // the model is the user's, and nothing replaces it
	Progress *report.Progress
}

// Load returns the model. On first use it calibrates, which takes a second and 200 MB: call it outside the timed
// phases, and after reading the peak memory.
func (s *Source) Load(ctx context.Context) (m *perf.Model, err error) {
	if s.Model == nil {
		defer s.Progress.Show("measuring this machine", nil)()
		pprof.Do(ctx, pprof.Labels("phase", "calibrate"), func(ctx context.Context) { s.Model, err = reference.Load(ctx, s.Threads, Suites()...) })
	}
	return s.Model, err
}

// IsUnmeasured reports whether loading the model of so many threads would calibrate.
func IsUnmeasured(threads int) bool {
	return !reference.IsCached(threads, Suites()...)
}

// Judge sets a run against the model. With no peak memory left to spoil, it may measure again.
func (s *Source) Judge(ctx context.Context, run *report.Run, mayMeasure bool) error {
	cached := s.Model != nil || !IsUnmeasured(s.Threads)
	if !cached {
		debug.FreeOSMemory() // the calibration takes the factor's place
	}
	model, err := s.Load(ctx)
	if err == nil {
		err = run.Finish(model)
	}
	// An expected time is no bound, so a run must beat it by this factor more to disprove the model.
	const leeway = 2
	stale := cached && err == nil && s.Disproves(max(run.BestEfficiency(), run.Haste()/leeway))
	if err != nil || !mayMeasure || !stale && run.BestEfficiency() <= beaten {
		return err
	}
	if debug.FreeOSMemory(); stale {
		if _, err = s.Recalibrate(ctx); err != nil {
			return err
		}
	}
	return s.Sharpen(ctx, func(m *perf.Model) (float64, error) {
		err := run.Finish(m)
		return run.BestEfficiency(), err
	})
}

// Disproves reports whether a time is so far under its bound that the loaded model must have been measured on a busy
// machine. It says so only a few times, in case it is the count that is wrong.
func (s *Source) Disproves(efficiency float64) bool {
	const impossible, mostCalibrations = 1.25, 4
	return !s.Given && s.Model.Calibrations < mostCalibrations && efficiency > impossible
}

// Recalibrate measures the machine again, and returns the cached model that this has improved.
func (s *Source) Recalibrate(ctx context.Context) (*perf.Model, error) {
	measured, err := perf.Calibrate(ctx, perf.Options{Threads: s.Threads})
	if err == nil {
		err = reference.Measure(ctx, measured, Suites()...)
	}
	if err != nil {
		return nil, err
	}
	s.Model = perf.Remember(ctx, measured)
	return s.Model, nil
}

// Unlinked is the error of a build with the tag static that is asked for a library of the system.
func Unlinked(library string) error {
	return fmt.Errorf("this build cannot load %s: build tacho without the tag static", library)
}
