// Package report records the phases of a run, sets them against the machine's model, and presents and compares results.
package report

import (
	"fmt"
	"math"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/perf"
)

// Schema is the version of the JSON results.
const Schema = 1

// A Result is the JSON line of one matrix. A command sets the keys that it knows; the others are left out.
// Keys may be added, but never renamed or given another meaning.
type Result struct {
	Schema    int    `json:"schema"`
	Command   string `json:"command,omitempty"`
	Matrix    string `json:"matrix"`
	N         int    `json:"n"`
	NNZA      *int   `json:"nnz_a,omitempty"`
	NNZL      *int64 `json:"nnz_l,omitempty"`
	Flops     *Count `json:"flops,omitempty"`
	Ordering  string `json:"ordering,omitempty"`
	Threads   int    `json:"threads"`
	Ranks     int    `json:"ranks,omitempty"`
	Kernel    string `json:"kernel,omitempty"`
	CPU       string `json:"cpu,omitempty"`
	Build     string `json:"build,omitempty"`
	Device    string `json:"device,omitempty"`
	Precision string `json:"precision,omitempty"`
	NRHS      int    `json:"nrhs,omitempty"`

	Method factor.Method `json:"method,omitempty"`
	// Warnings are all that standard error was told. A command that solves has the list even if it is empty.
	Warnings []factor.Warning `json:"warnings,omitzero"`

	LogDet             *float64 `json:"logdet,omitempty"`
	DeterminantSign    int      `json:"determinant_sign,omitempty"`
	DeterminantPhase   *float64 `json:"determinant_phase,omitempty"`
	Inertia            *Inertia `json:"inertia,omitempty"`
	Rows               *int     `json:"rows,omitempty"` // of least squares, whose N is the columns
	Rank               *int     `json:"rank,omitempty"`
	ResidualNorm       *float64 `json:"residual_norm,omitempty"`
	Condition          *float64 `json:"condition,omitempty"`
	FillGrowth         float64  `json:"fill_growth,omitempty"`
	Reorder            bool     `json:"reorder,omitempty"`
	InverseTrace       *float64 `json:"inverse_trace,omitempty"`
	SchurRows          *int     `json:"schur_rows,omitempty"`
	Iterations         *int     `json:"iterations,omitempty"`
	Refinements        *int     `json:"refinements,omitempty"`
	BackwardError      *float64 `json:"backward_error,omitempty"`
	ComponentwiseError *float64 `json:"componentwise_error,omitempty"`
	SolutionSHA256     string   `json:"solution_sha256,omitempty"`

	PredictedFactorSeconds *float64 `json:"predicted_factor_seconds,omitempty"`
	// PredictedSeconds is the sum of PredictedPhases, which are those of a first answer: order, symbolic, factor and solve.
	PredictedSeconds   *float64           `json:"predicted_first_answer_seconds,omitempty"`
	PredictedPhases    map[string]float64 `json:"predicted_phase_seconds,omitempty"`
	PredictedPeakBytes *int64             `json:"predicted_peak_bytes,omitempty"`
	PeakRSSBytes       int64              `json:"peak_rss_bytes"`

	ScratchBytes *int64 `json:"scratch_bytes,omitempty"`
	HostBytes    int64  `json:"host_bytes,omitempty"`

	PerRank []Rank `json:"per_rank,omitempty"`

	*Tree
	*Structure
	*Incomplete
	*Indefinite
	*Paging

	Phases []*Phase `json:"phases"`

	// Advice is there, if only empty, once the run has been set against a model.
	Advice []factor.Advice `json:"advice,omitzero"`

	// Error and ExitCode are set for a matrix that failed.
	Error    string `json:"error,omitempty"`
	ExitCode int    `json:"exit_code,omitempty"`
}

// Inertia counts the signs of the eigenvalues.
type Inertia struct {
	Positive int `json:"positive"`
	Negative int `json:"negative"`
	Zero     int `json:"zero"`
}

// A Count is a number of flops or bytes. It can pass 2^63, and is written without a fraction or an exponent.
type Count float64

// MarshalJSON writes c as an integer.
func (c Count) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "%.0f", float64(c)), nil }

// A Timing is a measured time beside its bound.
type Timing struct {
	Seconds      float64    `json:"seconds"`
	Flops        Count      `json:"flops"`
	Bytes        Count      `json:"bytes"`
	ModelSeconds float64    `json:"model_seconds,omitempty"`
	Bound        perf.Limit `json:"bound,omitempty"`
	Efficiency   float64    `json:"efficiency,omitempty"`
}

// Judge sets the counts, the bound and the efficiency of t from its work.
func (t *Timing) Judge(m *perf.Model, w perf.Work) error { return t.judge(m, engine.Work{Count: w}) }

func (t *Timing) judge(m *perf.Model, w engine.Work) error {
	bound, err := w.Bound(m)
	if err != nil {
		return err
	}
	t.Flops, t.Bytes = Count(w.Count.Flops), Count(w.Count.Bytes())
	t.SetBound(bound.Seconds, bound.Limit)
	return nil
}

// SetBound sets the bound of t, and its efficiency.
func (t *Timing) SetBound(seconds float64, limit perf.Limit) {
	t.ModelSeconds, t.Bound, t.Efficiency = seconds, limit, seconds/t.Seconds
}

// A Phase is a timed part of a run. Its time is the best of its repeats in the first run.
type Phase struct {
	Name string `json:"name"`
	Timing
	// Expected is the time that the model gives for the work that the phase did.
	Expected float64 `json:"expected_seconds,omitempty"`
	// Samples are the seconds of each of its runs.
	Samples []float64 `json:"samples"`
	Conditions
	// Work is the units that each routine did in one run.
	Work map[string]Count `json:"work,omitempty"`
	// Speedup is the time on the first thread count of a sweep over this one, and Simulated what ideal threads would give.
	Speedup   float64 `json:"speedup,omitempty"`
	Simulated float64 `json:"simulated_speedup,omitempty"`
	// Steps are parts of the phase, for --verbose.
	Steps []Step `json:"steps,omitempty"`

	kind     engine.Phase
	work     engine.Work
	columns  int     // that the work is for
	beside   float64 // the parts that ran at once
	timeline *timeline
}

// A Step is a named part of a phase.
type Step = engine.Step

// Find returns the phase of that name, or nil.
func (r *Result) Find(name string) *Phase {
	for _, p := range r.Phases {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// Finite returns r without the numbers that JSON cannot hold, which only a failed run has.
func (r Result) Finite() Result {
	for _, x := range []**float64{&r.LogDet, &r.ResidualNorm, &r.Condition, &r.BackwardError, &r.ComponentwiseError, &r.PredictedFactorSeconds} {
		if *x != nil && (math.IsNaN(**x) || math.IsInf(**x, 0)) {
			*x = nil
		}
	}
	return r
}
