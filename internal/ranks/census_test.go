package ranks

import (
	"errors"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/crs"
)

func TestRanksOnOneMachineShareItsMemory(t *testing.T) {
	states, shares := []state{{Machine: 1, Available: 15}, {Machine: 2, Available: 15}, {Machine: 2, Available: 15}}, slices.Repeat([]Share{{Bytes: 10}}, 3)
	if e, _ := errors.AsType[*crs.LimitError](checkMemory(states, shares, 0)); e == nil || e.Needed != 20 {
		t.Errorf("two ranks on one machine give %v", e)
	}
}

func TestRanksShareProcessorsAndKernels(t *testing.T) {
	states := []state{{CPUs: 1, Procs: 8, Lanes: 4}, {CPUs: 1, Procs: 8, Lanes: 4}, {CPUs: 2, Procs: 6, Lanes: 8}}
	if got := fairThreads(states); got != 4 {
		t.Errorf("got %d threads, want 4", got)
	}
	if checkKernels(states[:2]) != nil || checkKernels(states) == nil {
		t.Error("only unlike kernels are to be refused")
	}
}
