package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
)

func TestTheLeastMemoryThatARefusalNamesHoldsTheWholeProcess(t *testing.T) {
	const problem = "gallery:poisson3d:44"
	dir := t.TempDir()
	refused, code := child(t, ":", "chol", problem, "--scratch", dir, "--max-memory", "1MB")
	least := regexp.MustCompile(`least memory that can work is (.+?B)`).FindStringSubmatch(refused.Error)
	if code != exitOverLimit || least == nil {
		t.Fatalf("the refusal is %d: %s", code, refused.Error)
	}
	limit, _ := humanize.ParseBytes(least[1])
	whole, _ := child(t, ":", "chol", problem)
	paged, code := child(t, ":", "chol", problem, "--scratch", dir, "--max-memory", least[1])
	if code != exitOK || paged.SolutionSHA256 != whole.SolutionSHA256 || uint64(paged.PeakRSSBytes) > limit || *paged.ScratchBytes < 8**paged.NNZL {
		t.Fatalf("under %s it exits %d with %+v", least[1], code, paged)
	}
	if solve := paged.Phases[len(paged.Phases)-2]; solve.Bound != "disk" {
		t.Errorf("%s has the bound %q", solve.Name, solve.Bound)
	}
	predicted, _ := child(t, ":", "symbolic", problem, "--max-memory", least[1])
	if predicted.LeastMemoryBytes < int64(limit)*97/100 {
		t.Errorf("the least memory is %d, and %d is predicted", limit, predicted.LeastMemoryBytes)
	}
	if ratio := float64(predicted.PredictedScratchBytes) / float64(*paged.ScratchBytes); ratio < 0.85 || ratio > 1.15 {
		t.Errorf("%d bytes are predicted, and %d taken", predicted.PredictedScratchBytes, *paged.ScratchBytes)
	}
	if full, code := child(t, "ulimit -f 100", "chol", problem, "--scratch", dir, "--max-memory", least[1]); code != exitOverLimit || !strings.Contains(full.Error, "disk space") {
		t.Errorf("without the space it exits %d: %s", code, full.Error)
	}
}

func TestScratchIsNamedWhereItHelpsAndRefusedWhereItCannot(t *testing.T) {
	invoke(t, "chol", "gallery:poisson3d:20", "--max-memory", "1MB").fails(exitOverLimit, "--scratch DIR", "of disk")
	invoke(t, "lu", "gallery:poisson2d:5", "--scratch", t.TempDir()+"/none").fails(exitFailure, "scratch", "none")
	invoke(t, "ldl", "gallery:poisson2d:5", "--scratch", "").fails(exitUsage, "--scratch")
	invoke(t, "solve", "gallery:poisson2d:5", "--scratch", t.TempDir(), "--json").succeeds(`"scratch_bytes":0`)
}
