package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/incomplete"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/ordering"
)

// A fillLevel is the value of --fill-level.
type fillLevel int

func (l *fillLevel) add(command *cobra.Command) {
	command.Flags().Var(l, "fill-level", "keep fill up to this level: 0 is the pattern of A, -1 the complete factor")
}

func (l *fillLevel) Type() string   { return "K" }
func (l *fillLevel) String() string { return strconv.Itoa(int(*l)) }

func (l *fillLevel) Set(text string) error {
	level, err := strconv.Atoi(text)
	if err != nil || level < incomplete.Complete {
		return errors.New("expected a level of 0 or more, or -1 for the complete factor")
	}
	*l = fillLevel(level)
	return nil
}

func (l *fillLevel) orderOptions() []ordering.Option {
	if *l == incomplete.Complete {
		return nil
	}
	return []ordering.Option{ordering.WithBandedLeaves()}
}

// note sets the keys of the factor at this level.
func (l *fillLevel) note(run *report.Run, nnz int64, flops float64) {
	run.NNZL, run.Flops, run.Incomplete = &nnz, new(report.Count(flops)), &report.Incomplete{FillLevel: int(*l)}
	if *l == incomplete.Complete {
		run.Notef("fill level", "-1, the complete factor")
	} else {
		run.Notef("fill level", "%d", *l)
	}
}
