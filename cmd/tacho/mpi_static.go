//go:build static

package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
)

var errNoMPI = errors.New("this build cannot load libmpi: build tacho without the tag static")

type mpiState struct{ rankThreads int }

func (*mpiState) onRanks() bool { return false }

func (a *app) addMPI(root *cobra.Command) {
	command, _, _ := root.Find([]string{"chol"})
	spread, body := addMPIFlag(command.Flags()), command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if *spread {
			a.started = true
			return errNoMPI
		}
		return body(command, args)
	}
}

func cholOnRanks[T crs.Scalar](context.Context, *job[T]) error { return errNoMPI }

func predictOnRanks[T crs.Scalar](*app, *report.Run, *cholesky.Analysis, int) error { return errNoMPI }

func perfOnRanks(string) perfKernel { return func(context.Context, *perfRun) error { return errNoMPI } }
