package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/measure/sweep"
)

func newGemmCommand(a *app) *cobra.Command {
	return a.asSweep(&cobra.Command{
		Use:     "gemm",
		Short:   "Time dense matrix products over a range of sizes",
		Long:    "Time C = C - A B, where C is m x m and the inner size is k, serially and by blocks. It counts 2mmk flops.",
		Example: "  tacho gemm --mmin 500 --mmax 2000 --minc 500 --k 72 --check",
	}, "the inner size", "nn", "whether A and B are stored transposed: `nn|nt|tn|tt`")
}

func newTrsmCommand(a *app) *cobra.Command {
	return a.asSweep(&cobra.Command{
		Use:     "trsm",
		Short:   "Time dense triangular solves over a range of sizes",
		Long:    "Time B = inv(U') B, where U is m x m and upper triangular and B has k columns, serially and by blocks.\nIt counts mmk flops.",
		Example: "  tacho trsm --mmin 1400 --mmax 1400 --check",
	}, "the columns of B", "t", "solve with U or with its transpose: `n|t`")
}

// asSweep gives a command the flags and the body of a dense sweep.
func (a *app) asSweep(command *cobra.Command, kUsage, trans, transUsage string) *cobra.Command {
	s := &sweep.Sweep{Command: command.Use, Machine: &a.machine, Begin: a.printSweepHeading, Each: a.printSweepRow}
	flags := command.Flags()
	flags.IntVar(&s.First, "mmin", 200, "the first size m")
	flags.IntVar(&s.Last, "mmax", 0, "the last size, inclusive (default: 1000, or --mmin if that is more)")
	flags.IntVar(&s.Step, "minc", 200, "the step between sizes")
	flags.IntVar(&s.K, "k", 0, kUsage+" (default: m)")
	flags.IntVar(&s.Tile, "mb", 0, "the edge of a tile, by blocks (default: chosen for each size)")
	flags.StringVar(&s.Trans, "trans", trans, transUsage)
	flags.BoolVar(&s.Check, "check", false, "compare each result with gonum's")
	a.addDevice(flags)
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		if !flags.Changed("mmax") {
			s.Last = max(1000, s.First)
		} else if !flags.Changed("mmin") {
			s.First = min(s.First, s.Last)
		}
		s.KGiven, s.GPU = flags.Changed("k"), a.onGPU()
		return s.Run(command.Context())
	}
	return command
}

const (
	hostSweepRow = "%6v %6v %6v %15v %8v %18v %8v %9v\n"
	gpuSweepRow  = "%6v %6v %6v %15v %12v %8v %9v\n"
)

func (a *app) printSweepHeading(r sweep.Result) {
	switch {
	case a.json:
	case a.onGPU():
		fmt.Fprintf(a.stdout, "%s, DGEMM peak %.1f GFLOP/s\n", printable(r.Device), r.PeakGFlops)
		fmt.Fprintf(a.stdout, gpuSweepRow, "m", "n", "k", "serial GFLOP/s", "GPU GFLOP/s", "of peak", "error")
	default:
		fmt.Fprintf(a.stdout, "%d threads, %s kernels, FMA peak %.1f GFLOP/s\n", r.Threads, r.Kernel, r.PeakGFlops)
		fmt.Fprintf(a.stdout, hostSweepRow, "m", "n", "k", "serial GFLOP/s", "of peak", "by blocks GFLOP/s", "of peak", "error")
	}
}

func (a *app) printSweepRow(r sweep.Result) (err error) {
	ofPeak := func(gflops float64) string { return fmt.Sprintf("%.0f%%", 100*gflops/r.PeakGFlops) }
	serial, best, difference := fmt.Sprintf("%.1f", r.SerialGFlops), fmt.Sprintf("%.1f", r.GFlops), "-"
	if r.Error != nil {
		difference = fmt.Sprintf("%.1e", *r.Error)
	}
	switch {
	case a.json:
		err = report.WriteJSON(a.stdout, r)
	case a.onGPU():
		_, err = fmt.Fprintf(a.stdout, gpuSweepRow, r.M, r.N, r.K, serial, best, ofPeak(r.GFlops), difference)
	default:
		_, err = fmt.Fprintf(a.stdout, hostSweepRow, r.M, r.N, r.K, serial, ofPeak(r.SerialGFlops*float64(a.machine.Model.Threads)), best, ofPeak(r.GFlops), difference)
	}
	return err
}
