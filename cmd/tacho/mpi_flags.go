package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func addMPIFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("mpi", false, "under mpiexec: spread the work over the ranks; --threads is then for each rank")
}

// maxPredictedRanks bounds the time that a prediction takes.
const maxPredictedRanks = 1024

// A rankCount is the value of --ranks, or zero.
type rankCount int

func (r *rankCount) add(command *cobra.Command) {
	command.Flags().Var(r, "ranks", "predict for chol --mpi on N ranks; --threads is then for each rank")
}

func (r *rankCount) Type() string   { return "N" }
func (r *rankCount) String() string { return strconv.Itoa(int(*r)) }

func (r *rankCount) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxPredictedRanks {
		return errors.New("expected 1 to " + strconv.Itoa(maxPredictedRanks))
	}
	*r = rankCount(n)
	return nil
}

// mpiBackend runs the kernels of tacho perf that pass messages under --mpi, on the host or with --device cuda.
func mpiBackend() perfBackend {
	var spread *bool
	return perfBackend{flag: "--mpi", selected: func() bool { return *spread },
		addFlags: func(command *cobra.Command) {
			spread = command.PersistentFlags().Bool("mpi", false, "under mpiexec: run pingpong, halopong or spmv between the ranks")
		},
		kernels: map[string]perfKernel{"pingpong": perfOnRanks("pingpong"), "halopong": perfOnRanks("halopong"), "spmv": perfOnRanks("spmv")}}
}
