//go:build !static

package main

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/cholesky/cuda"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/measure/gpubench"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/perf"
)

func gpuMissing() error {
	d, err := cuda.Open()
	if err != nil {
		return err
	}
	return d.Close()
}

func needGPU(t *testing.T) {
	if err := gpuMissing(); is[*cuda.UnavailableError](err) {
		t.Skip("no GPU:", err)
	}
}

func TestWithoutAGPUTheMissingLibraryIsNamed(t *testing.T) {
	if gpuMissing() == nil {
		t.Skip("this machine has a GPU")
	}
	for _, command := range [][]string{{"chol", "gallery:poisson2d:4"}, {"lu", "gallery:poisson2d:4"}, {"gemm"}, {"trsm"}, {"perf"}, {"perf", "fill"}} {
		if o := invoke(t, append(command, "--device", "cuda")...).fails(exitFailure, "libcu"); o.stdout != "" {
			t.Errorf("%v prints %q", command, o.stdout)
		}
	}
}

func TestFlagsThatDoNotWorkOnAGPUAreRefused(t *testing.T) {
	invoke(t, "chol", "--device", "tpu").fails(exitUsage, "cpu or cuda")
	invoke(t, "chol", "--device", "cuda", "--compare-serial").fails(exitUsage, "--compare-serial")
	invoke(t, "gemm", "--device", "cuda", "--mb", "64").fails(exitUsage, "--mb")
	invoke(t, "perf", "spmv", "--device", "cuda", "--parts", "2").fails(exitUsage, "--parts")
	invoke(t, "perf", "hgrad", "--device", "cuda").fails(exitUsage, "--device cuda")
}

func TestCholOnAGPUAgreesWithTheCPUAndBoundsEachPhase(t *testing.T) {
	needGPU(t)
	const problem = "gallery:poisson3d:20"
	want := *jsonLines[report.Result](invoke(t, "chol", problem, "--json").succeeds())[0].LogDet
	for precision, tolerance := range map[string]float64{"double": 1e-13, "mixed": 1e-13, "single": 1e-5} {
		results := jsonLines[report.Result](invoke(t, "chol", problem, problem, "--json", "--device", "cuda", "--precision", precision,
			"--repeat", "2", "--nrhs", "3", "--cond").succeeds())
		r := results[0]
		if *r.BackwardError > tolerance || math.Abs(*r.LogDet/want-1) > 1e-5 || r.Device == "" || r.SolutionSHA256 != results[1].SolutionSHA256 {
			t.Errorf("%s: %+v", precision, r)
		}
		for _, name := range []string{"factor", "refactor", "solve", "transfer"} {
			if p := r.Find(name); p == nil || !(p.Efficiency > 0 && p.Efficiency < 1.25) {
				t.Errorf("%s: the phase %s is %+v", precision, name, p)
			}
		}
	}
}

func TestTablesFromABusyGPUAreMeasuredAgain(t *testing.T) {
	needGPU(t)
	slow := jsonLines[perf.Model](invoke(t, "perf", "--device", "cuda", "--json").succeeds())[0].Device
	slow.PeakDouble = 1e6
	gpubench.Remember(t.Context(), slow)
	r := jsonLines[report.Result](invoke(t, "chol", "gallery:poisson3d:20", "--device", "cuda", "--json").succeeds())[0]
	if e, peak := r.Find("factor").Efficiency, gpubench.Cached(slow.Name).PeakDouble; e > 1 || peak == 1e6 {
		t.Errorf("the efficiency is %g, and the cached peak %g", e, peak)
	}
}

func TestCholOnAGPURefusesWhatItCannotFactor(t *testing.T) {
	needGPU(t)
	on := func(text string, flags ...string) outcome {
		return invokeWithStdin(t, text, append([]string{"chol", "-", "--device", "cuda"}, flags...)...)
	}
	on(market("coordinate real symmetric", "2 2 2|1 1 1|2 2 -1")).fails(exitCannotFactor, "row 2")
	on(market("coordinate complex hermitian", "1 1 1|1 1 1 0")).succeeds("transfer")
	on(market("coordinate real symmetric", "1 1 1|1 1 1"), "--max-memory", "100").fails(exitOverLimit, "GPU")
	on(market("coordinate real symmetric", "0 0 0"), "--repeat", "1").succeeds("transfer")
}

func TestKernelsOnAGPUPassTheirChecks(t *testing.T) {
	needGPU(t)
	saved := filepath.Join(t.TempDir(), "model.json")
	invoke(t, "perf", "--device", "cuda", "-o", saved).succeeds("DGEMM", "less the launch latency", "Copy to the host")
	if m, err := perf.ReadFile(saved); err != nil || m.Device == nil {
		t.Fatalf("the saved model has no device: %v", err)
	}
	for _, kernel := range []string{"stream", "latency", "gather", "fill", "hexgrad", "gramschmidt", "histogram", "atomic", "spmv"} {
		cases := jsonLines[report.Case](invoke(t, "perf", kernel, "--device", "cuda", "--json", "--model", saved).succeeds(kernel))
		if last := cases[len(cases)-1]; last.Device == "" || last.Seconds <= 0 {
			t.Errorf("%s: %+v", kernel, last)
		}
	}
	for command, forms := range map[string][]string{"gemm": {"nn", "nt", "tn", "tt"}, "trsm": {"n", "t"}} {
		for _, trans := range forms {
			invoke(t, command, "--device", "cuda", "--mmin", "75", "--mmax", "75", "--k", "33", "--trans", trans, "--check").succeeds("GPU GFLOP/s")
		}
	}
}

func TestEveryMethodRunsOnAGPUAndASmallProblemIsSentBack(t *testing.T) {
	needGPU(t)
	for _, command := range []string{"ldl", "lu", "lsq", "solve"} {
		r := jsonLines[report.Result](invoke(t, command, "gallery:poisson3d:10", "--device", "cuda", "--repeat", "1", "--json").succeeds())[0]
		if r.Device == "" || *r.BackwardError > 1e-13 || !slices.ContainsFunc(r.Advice, func(a factor.Advice) bool { return a.Kind == "device" }) {
			t.Errorf("%s: %+v", command, r)
		}
	}
	invoke(t, "lu", "gallery:poisson2d:5", "--device", "cuda").succeeds("no part of this factor suits the GPU")
	saved := filepath.Join(t.TempDir(), "a.factor")
	invoke(t, "solve", "gallery:poisson2d:5", "--save-factor", saved).succeeds()
	invoke(t, "solve", saved, "--device", "cuda").fails(exitUsage, "saved factor")
	invokeWithStdin(t, market("coordinate real symmetric", "0 0 0"), "ldl", "-", "--device", "cuda", "--repeat", "1").succeeds()
}
