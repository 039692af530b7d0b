//go:build !static

package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/internal/mpi"
)

// mpiState is the job of a command that runs with --mpi, on rank 0.
type mpiState struct {
	world       *cluster.World
	rankThreads int // zero unless --threads is given
}

func (s *mpiState) onRanks() bool { return s.world != nil }

// addMPI gives --mpi to chol. It is the outermost wrapper, so that nothing else of the command runs on the other ranks.
func (a *app) addMPI(root *cobra.Command) {
	command, _, _ := root.Find([]string{"chol"})
	spread, body := addMPIFlag(command.Flags()), command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if !*spread {
			return body(command, args)
		}
		return a.mpiFailure(command.Context(), cluster.Run(command.Context(), func(w *cluster.World) error {
			if a.world = w; command.Flags().Changed("threads") {
				a.rankThreads = a.threads
			}
			if err := refuseWithMPI(command); err != nil {
				return err
			}
			return body(command, args)
		}))
	}
}

// refuseWithMPI names a flag that needs the whole factor in one process.
func refuseWithMPI(command *cobra.Command) error {
	for _, name := range []string{"compare-serial", "save-factor"} {
		if command.Flags().Changed(name) {
			return usageErrorf("--%s does not work with --mpi: no rank holds the whole factor", name)
		}
	}
	for name, value := range map[string]string{"precision": string(mixedPrecision), "device": "cuda"} {
		if flag := command.Flags().Lookup(name); flag != nil && flag.Value.String() == value {
			return usageErrorf("--%s %s does not work with --mpi", name, value)
		}
	}
	return nil
}

// startGrace lets one rank print why MPI did not start, before the exit of another makes the launcher end it.
const startGrace = 500 * time.Millisecond

// mpiFailure passes on the error of an MPI job, but leaves one rank on each machine to say why MPI did not start.
func (a *app) mpiFailure(ctx context.Context, err error) error {
	if !a.onRanks() {
		a.started = true
	}
	if !is[*mpi.StartError](err) || mpi.FirstOnMachine() {
		return err
	}
	select {
	case <-ctx.Done():
	case <-time.After(startGrace):
	}
	return &batchError{failed: 1, files: 1, code: exitFailure}
}
