package main

import (
	"errors"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/ordering"
)

// defaultRefineSteps is enough for any refinement that converges.
const defaultRefineSteps = 20

// solveFlags are the flags of every command that solves and checks.
type solveFlags struct {
	rhsFile, output      string
	nrhs, repeat, refine int
	cond                 bool
}

func (f *solveFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.rhsFile, "rhs", "", "read the right-hand sides from `FILE`")
	flags.IntVar(&f.nrhs, "nrhs", 1, "make `K` right-hand sides from a fixed, known solution")
	flags.StringVarP(&f.output, "output", "o", "", "write the solution to `FILE`, as a Matrix Market array")
	flags.IntVar(&f.repeat, "repeat", 0, "also refactor and solve `R` more times, and report the best of each")
	flags.IntVar(&f.refine, "refine", defaultRefineSteps, "refine by at most `N` steps, as long as the error calls for it; 0 turns it off")
	command.MarkFlagsMutuallyExclusive("rhs", "nrhs")
}

func (f *solveFlags) check(files []string) error {
	switch {
	case f.nrhs < 1:
		return usageErrorf("--nrhs is %d; expected 1 or more", f.nrhs)
	case f.repeat < 0 || f.refine < 0:
		return usageErrorf("--repeat and --refine take 0 or more")
	case f.output != "" && len(files) > 1:
		return usageErrorf("-o names one file, but there are %d matrices", len(files))
	}
	return checkOutputName(f.output)
}

// factorFlags are the flags of every command that factors and solves.
type factorFlags struct {
	solveFlags
	order         orderFlags
	triangle      crs.Triangle
	maxMemory     byteSize
	compareSerial bool
	precision     precision
	saveFactor    string
}

func (f *factorFlags) add(a *app, command *cobra.Command, defaultMethod ordering.Method) {
	f.solveFlags.add(command)
	f.order.add(command, defaultMethod)
	addTriangleFlag(command, &f.triangle)
	a.addReportFlags(command)
	command.Flags().Var(&f.maxMemory, "max-memory", "refuse a factorization that needs more, such as 8GB or 512MiB (default: the memory available)")
	command.Flags().BoolVar(&f.compareSerial, "compare-serial", false, "also factor and solve on one thread, and print the speed-up")
}

func (f *factorFlags) check(files []string) error {
	if _, err := f.order.options(1); err != nil {
		return err
	}
	if err := f.checkSaveFactor(files); err != nil {
		return err
	}
	return f.solveFlags.check(files)
}

// A byteSize is a flag that is zero unless it is given.
type byteSize int64

func (s *byteSize) Type() string { return "SIZE" }

func (s *byteSize) String() string {
	if *s == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*s))
}

func (s *byteSize) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 {
		return errors.New("expected a positive size, such as 8GB or 512MiB")
	}
	*s = byteSize(min(bytes, math.MaxInt64))
	return nil
}
