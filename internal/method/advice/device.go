package advice

// Whether a GPU pays. Paths, arrows and small matrices leave it waiting for its launches.

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
)

// slowerOnDevice is under 2, so that a run which takes twice the CPU's time is told in spite of the model's errors.
const slowerOnDevice = 1.3

// forecastCPU returns what the phases of a factor on a GPU would do on the CPU. Each side of an LU counts as an LDL'.
func forecastCPU[T crs.Scalar](h *method.Handle[T], s factor.Summary, columns int) map[engine.Phase]engine.Effort {
	if columns = max(1, columns); h.General == nil {
		if s.Method != factor.LDL {
			s.Method = factor.Cholesky
		}
		return method.Forecast[T](h.Analysis, s.Method, columns)
	}
	efforts := map[engine.Phase]engine.Effort{}
	for _, front := range h.General.Fronts() {
		for phase, e := range method.Forecast[T](front, factor.LDL, columns) {
			if phase != engine.Solving {
				e = e.Times(2)
			}
			efforts[phase] = append(efforts[phase], e...)
		}
	}
	return efforts
}

// device weighs the whole run, and then its repeated phases, which are all that a long sequence pays for.
func (a *adviser) device() {
	if a.OnCPU == nil {
		return
	}
	const cure = "the GPU waits for its launches and copies, as on a small matrix or a thin tree: compute on the CPU (--device cpu)"
	now, then := a.seconds(), a.seconds()
	var repeated, repeatedThen float64
	for _, p := range a.Remote {
		seconds := a.expected(a.OnCPU[p.Kind])
		if p.Kind == engine.Checking {
			continue
		}
		if now, then = now+p.Seconds, then+seconds; p.Kind == engine.Refactoring || p.Kind == engine.Solving {
			repeated, repeatedThen = repeated+p.Seconds, repeatedThen+seconds
		}
	}
	if now > slowerOnDevice*then {
		a.advise("device", whole, now, then, cure)
	} else if repeated > 2*repeatedThen && repeated > 0.1*now {
		a.advise("device", "a refactorization and a solve", repeated, repeatedThen, cure)
	}
}
