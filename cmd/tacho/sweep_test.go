package main

import (
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/sweep"
)

func TestSweepsCoverTheirRangeAndAgreeWithGonum(t *testing.T) {
	for _, args := range [][]string{{"gemm"}, {"gemm", "--trans", "tt"}, {"trsm"}, {"trsm", "--trans", "n"}} {
		lines := jsonLines[sweep.Result](invoke(t, append(args, "--json", "--check", "--mmin", "21", "--mmax", "50", "--minc", "29", "--k", "13", "--mb", "16", "--threads", "2")...).succeeds())
		if len(lines) != 2 {
			t.Fatalf("%v prints %d lines", args, len(lines))
		}
		for i, r := range lines {
			if r.M != 21+29*i || r.N != r.M || r.K != 13 || r.Threads != 2 || min(r.GFlops, r.SerialGFlops, r.PeakGFlops) <= 0 || *r.Error > 1e-14 {
				t.Errorf("%v prints %+v", args, r)
			}
		}
	}
	invoke(t, "gemm", "--mmax", "8").succeeds("serial GFLOP/s", "of peak")
}

func TestSweepsRefuseBadRanges(t *testing.T) {
	invoke(t, "gemm", "--mmin", "9", "--mmax", "8").fails(exitUsage, "--mmax")
	invoke(t, "gemm", "--minc", "0").fails(exitUsage, "--minc")
	invoke(t, "gemm", "--trans", "x").fails(exitUsage, "--trans")
	invoke(t, "trsm", "--trans", "nn").fails(exitUsage, "--trans")
	invoke(t, "trsm", "--mmin", "90000000").fails(exitOverLimit, "largest size")
}
