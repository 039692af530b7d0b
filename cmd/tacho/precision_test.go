package main

import (
	"math"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
)

func TestEachPrecisionSolvesToItsAccuracyAndEstimatesTheCondition(t *testing.T) {
	hermitian := tempFile(t, "a.mtx", market("coordinate complex hermitian", "2 2 3|1 1 2.1 0|2 1 0 0.7|2 2 2.1 0"))
	for precision, bounds := range map[string][2]float64{"double": {0, 1e-15}, "mixed": {0, 1.2e-14}, "single": {1e-9, 1e-6}} {
		o := invoke(t, "chol", "gallery:poisson3d:7", hermitian, "--precision", precision, "--cond", "--compare-serial", "--repeat", "1", "--json").succeeds()
		results := jsonLines[report.Result](o)
		if e := *results[0].BackwardError; e < bounds[0] || e > bounds[1] || results[0].Precision != precision || strings.Contains(o.stderr, "warning") {
			t.Errorf("%s: backward error %g in %s precision\n%s", precision, e, results[0].Precision, o.stderr)
		}
		if got := *results[1].Condition; math.Abs(got-2) > 1e-5 {
			t.Errorf("%s: condition number %g, want 2", precision, got)
		}
	}
	invoke(t, "chol", "--precision", "half").fails(exitUsage, "double, single or mixed")
}

func TestValuesPastSinglePrecisionAreRefusedOrFallBack(t *testing.T) {
	one := tempFile(t, "one.mtx", market("coordinate real symmetric", "1 1 1|1 1 1"))
	for _, value := range []string{"1e+250", "1e-250"} {
		path := tempFile(t, "a.mtx", market("coordinate real symmetric", "2 2 2|1 1 1|2 2 "+value))
		invoke(t, "chol", path, "--precision", "single").fails(exitCannotFactor, "entry (2, 2), "+value+", does not fit")
		invoke(t, "chol", path, "--precision", "mixed").fails(exitOK, "fell back to a double factor", "do not fit")
		invoke(t, "chol", one, "--precision", "single", "--rhs", tempFile(t, "b.txt", value)).fails(exitCannotFactor, "right-hand side 1", "does not fit")
	}
	nearlySingular := tempFile(t, "a.mtx", market("coordinate real symmetric", "2 2 3|1 1 1|2 1 0.9999999999|2 2 1"))
	invoke(t, "chol", nearlySingular, "--precision", "single").fails(exitCannotFactor, "--precision double")
	invoke(t, "chol", "gallery:poisson2d:9", "--precision", "mixed", "--refine", "0").fails(exitOK, "refinement stalled")
}

func TestSymbolicPredictsTheMemoryOfEachPrecision(t *testing.T) {
	peak := func(precision string) int64 {
		o := invoke(t, "symbolic", "gallery:poisson3d:24", "--precision", precision, "--json").succeeds()
		return *jsonLines[report.Result](o)[0].PredictedPeakBytes
	}
	if single, mixed, double := peak("single"), peak("mixed"), peak("double"); single >= mixed || mixed >= double {
		t.Errorf("single takes %d bytes, mixed %d and double %d", single, mixed, double)
	}
}
