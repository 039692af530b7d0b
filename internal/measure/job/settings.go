// Package job takes one matrix from its file to a checked and delivered result, for each command that orders or factors.
// The library times its own phases; a job adds the reading, the right-hand sides and the output.
package job

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/machine"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/ordering"
)

// A Precision is the value of --precision.
type Precision string

// The precisions.
const (
	Double Precision = "double"
	Single Precision = "single"
	Mixed  Precision = "mixed"
)

// Settings are the flags of those commands, each of which has some.
type Settings struct {
	Files   input.Opener
	Out     Output
	Machine *machine.Source
	// Given reports whether the user named a flag.
	Given func(flag string) bool

	Triangle                                        crs.Triangle
	Ordering, PermFile                              string
	TreeCut, MinBlockSize, PruneCut, Factorizations int
	Seed                                            uint64

	Method                    factor.Method // "" to choose, or to take a saved factor
	Precision                 Precision
	MaxMemory                 int64
	Scratch                   string
	Threshold, Regularization float64
	QuasiDefinite             bool
	SignsFile                 string

	RHSFile, Output, SaveFactor string
	NRHS, Repeat, Runs, Refine  int
	Semidefinite                bool
	NullSpaceFile, WeightsFile  string
	Damping                     float64
	Transpose, Adjoint          bool
	Cond, CompareSerial         bool

	UpdateFile, DowndateFile string
	UpdateRank               int

	Level                int
	NoShift              bool
	Tolerance            float64
	MaxIterations, Width int

	Entries                                         string // of the inverse
	Rows                                            []string
	RowsFile, ReducedFile, ExpandFile, SolutionFile string
	Histogram                                       int64
	Ranks                                           int

	backend *tacho.Backend
	world   *world // of the back end, if that is an MPI job
	onGPU   bool
	several bool // files are given
	// afterwards, if not nil, adds what the back end knows of a run.
	afterwards func(context.Context, *report.Run) error
}

// maxPredictedRanks bounds the time that a prediction takes.
const maxPredictedRanks = 1024

// Check returns a usage error for the first flag that is out of range, or does not suit so many files.
// The flags that a command lacks are not given, and so pass.
func (s *Settings) Check(files int) error {
	s.QuasiDefinite, s.several = s.QuasiDefinite || s.SignsFile != "", files > 1
	s.Semidefinite = s.Semidefinite || s.NullSpaceFile != "" && s.Method != factor.LeastSquares
	if _, err := ordering.ParseMethod(s.Ordering); err != nil {
		return input.Usagef("--ordering: %w", err)
	}
	for _, r := range []struct {
		flag, expected string
		value          float64
		ok             bool
	}{
		{"treecut", "0 or more", float64(s.TreeCut), s.TreeCut >= 0},
		{"min-block-size", "0 or more", float64(s.MinBlockSize), s.MinBlockSize >= 0},
		{"prunecut", "0 or more", float64(s.PruneCut), s.PruneCut >= 0},
		{"factorizations", "1 or more", float64(s.Factorizations), s.Factorizations >= 1},
		{"nrhs", "1 or more", float64(s.NRHS), s.NRHS >= 1},
		{"repeat", "0 or more", float64(s.Repeat), s.Repeat >= 0},
		{"runs", "1 or more", float64(s.Runs), s.Runs >= 1},
		{"update-rank", "1 or more", float64(s.UpdateRank), s.UpdateRank >= 1},
		{"refine", "0 or more", float64(s.Refine), s.Refine >= 0},
		{"pivot-threshold", "over 0, and at most 0.5", s.Threshold, s.Threshold > 0 && s.Threshold <= 0.5},
		{"regularization", "a finite number, 0 or more", s.Regularization, s.Regularization >= 0 && s.Regularization <= math.MaxFloat64},
		{"damping", "a finite number, 0 or more", s.Damping, s.Damping >= 0 && s.Damping <= math.MaxFloat64},
		{"fill-level", "a level of 0 or more, or -1 for the complete factor", float64(s.Level), s.Level >= incomplete.Complete},
		{"tol", "a positive number", s.Tolerance, s.Tolerance > 0 && s.Tolerance <= math.MaxFloat64},
		{"max-iterations", "0 or more", float64(s.MaxIterations), s.MaxIterations >= 0},
		{"nb", "1 or more", float64(s.Width), s.Width >= 1},
		{"histogram", "a width of 1 or more", float64(s.Histogram), s.Histogram >= 1},
		{"ranks", fmt.Sprint("1 to ", maxPredictedRanks), float64(s.Ranks), s.Ranks >= 1 && s.Ranks <= maxPredictedRanks},
	} {
		if s.Given(r.flag) && !r.ok {
			return input.Usagef("--%s is %g; expected %s", r.flag, r.value, r.expected)
		}
	}
	switch {
	case s.Regularization > 0 && !s.QuasiDefinite:
		return input.Usagef("--regularization needs --quasi-definite or --signs")
	case s.QuasiDefinite && s.Given("pivot-threshold"):
		return input.Usagef("the quasi-definite mode never pivots, so it takes no --pivot-threshold")
	case s.Given("entries") && !slices.Contains([]string{"factor", "matrix", "diagonal"}, s.Entries):
		return input.Usagef("--entries is %q; expected factor, matrix or diagonal", s.Entries)
	case s.Ranks > 0 && s.Precision == Mixed:
		return input.Usagef("--ranks predicts no mixed precision; its factor is that of --precision single")
	case s.RHSFile == "" && (s.ReducedFile != "" || s.ExpandFile != ""):
		return input.Usagef("--reduced-rhs and --expand need --rhs")
	case s.Semidefinite && (s.Precision == Mixed || s.QuasiDefinite || s.SaveFactor != "" || s.Given("mpi") || s.onGPU):
		return input.Usagef("--semidefinite and --null-space take no mixed precision, quasi-definite mode, --save-factor, --mpi or GPU")
	case s.Given("update-rank") && !s.changes():
		return input.Usagef("--update-rank needs --update or --downdate")
	case s.changes() && (s.Precision == Mixed || s.Semidefinite || s.Given("mpi") || s.onGPU):
		return input.Usagef("--update and --downdate take no mixed precision, --semidefinite, --mpi or GPU")
	case s.Given("scratch") && s.Scratch == "":
		return input.Usagef("--scratch is empty; expected a directory")
	case s.Scratch != "" && (s.Given("mpi") || s.Ranks > 0 || s.onGPU || s.changes() || s.CompareSerial):
		return input.Usagef("--scratch takes no --mpi, --ranks, GPU, --update, --downdate or --compare-serial")
	case s.NullSpaceFile != "" && files > 1:
		return input.Usagef("--null-space names one file, but there are %d matrices", files)
	case s.Output != "" && files > 1:
		return input.Usagef("-o names one file, but there are %d matrices", files)
	case s.SaveFactor != "" && files > 1:
		return input.Usagef("--save-factor names one file, but there are %d matrices", files)
	case IsStdout(s.SaveFactor):
		return input.Usagef("--save-factor takes a file, since the results go to standard output")
	}
	outputs := s.Outputs()
	for k, path := range outputs {
		if slices.Contains(outputs[:k], path) {
			return input.Usagef("%s is named for two outputs", path)
		}
		if err := CheckOutputName(path, s.Entries == "" || s.Entries == "diagonal"); err != nil {
			return err
		}
	}
	return nil
}

// Ignored returns the flags that were given, and that the ordering has no use for.
func (s *Settings) Ignored() []string {
	if m, _ := ordering.ParseMethod(s.Ordering); s.PermFile == "" && (m == ordering.Auto || m == ordering.ND) {
		return nil
	}
	return slices.DeleteFunc([]string{"treecut", "min-block-size", "prunecut", "seed", "factorizations"}, func(flag string) bool { return !s.Given(flag) })
}

// Outputs returns the matrix files that a job writes.
func (s *Settings) Outputs() []string {
	return slices.DeleteFunc([]string{s.Output, s.ReducedFile, s.SolutionFile, s.NullSpaceFile}, func(path string) bool { return path == "" })
}

// Silent returns the settings of the same job with no file to write.
func (s Settings) Silent() *Settings {
	s.Output, s.SaveFactor, s.ReducedFile, s.SolutionFile, s.NullSpaceFile = "", "", "", "", ""
	return &s
}

// orderOptions returns all but the permutation.
func (s *Settings) orderOptions() []ordering.Option {
	method, _ := ordering.ParseMethod(s.Ordering) // it has been checked
	options := []ordering.Option{ordering.WithMethod(method), ordering.WithSeed(s.Seed), ordering.WithFactorizations(s.Factorizations),
		ordering.WithPruneCut(s.PruneCut), ordering.WithMinBlockSize(s.MinBlockSize)}
	if s.Given("treecut") {
		options = append(options, ordering.WithTreeCut(s.TreeCut))
	}
	return options
}

// rankThreads is zero, for the default, unless --threads is given.
func (s *Settings) rankThreads() int {
	if s.Given("threads") {
		return s.Files.Threads
	}
	return 0
}

// op returns the matrix to solve with.
func (s *Settings) op() engine.Op {
	switch {
	case s.Adjoint:
		return engine.Adjoint
	case s.Transpose:
		return engine.Transposed
	}
	return engine.Plain
}
