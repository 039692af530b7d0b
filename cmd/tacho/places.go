package main

import (
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/measure/input"
)

// inPlace runs the body of a job's command where --device and --mpi say: on rank 0 alone, or with the GPU open.
func (a *app) inPlace(command *cobra.Command, body func() error) error {
	s := a.settings[command]
	if s == nil || !a.mpi && !a.onGPU() {
		return body()
	}
	place, reason := "--device cuda", "the factor stays on the GPU"
	if a.mpi {
		place, reason = "--mpi", "no rank holds the whole factor"
	}
	var refusal error
	switch {
	case s.CompareSerial:
		refusal = input.Usagef("--compare-serial does not work with %s: %s", place, reason)
	case s.SaveFactor != "":
		refusal = input.Usagef("--save-factor does not work with %s: %s", place, reason)
	case a.mpi && a.onGPU():
		refusal = input.Usagef("--device cuda does not work with --mpi")
	}
	if refusal != nil {
		body = func() error { return refusal }
	}
	if a.mpi {
		return s.OnRanks(command.Context(), body)
	} else if refusal != nil {
		return refusal
	}
	return s.OnGPU(body)
}
