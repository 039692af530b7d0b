package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/measure/microbench"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/measure/suite"
	"github.com/tacho-solver/tacho/perf"
)

// A perfCommand is the flags of tacho perf, which all of its kernels share.
type perfCommand struct {
	*app
	run    suite.Run
	output string
}

func newPerfCommand(a *app) *cobra.Command {
	p := &perfCommand{app: a}
	kernels := p.run.Kernels()
	command := p.kernelCommand(kernels[0])
	command.Use = "perf [KERNEL]"
	command.Long = "With no KERNEL, perf measures the machine, improves the cached model, and prints it.\n" +
		"A kernel checks its own result, and prints the best of several runs beside its bound."
	command.Example = "  tacho perf -o machine.json\n  tacho perf spmv a.mtx --parts 4"
	flags := command.PersistentFlags()
	flags.BoolVar(&p.run.Full, "full", false, "run the whole range of sizes, also those over 256 MB")
	flags.StringVarP(&p.output, "output", "o", "", "save the machine model in `FILE`")
	flags.BoolVar(&p.run.MPI, "mpi", false, "under mpiexec: run pingpong, halopong or spmv between the ranks")
	a.addDevice(flags)
	for _, k := range kernels[1:] {
		command.AddCommand(p.kernelCommand(k))
	}
	return command
}

func (p *perfCommand) kernelCommand(k suite.Kernel) *cobra.Command {
	r, command := &p.run, &cobra.Command{Use: k.Name, Short: k.Short, Args: cobra.NoArgs}
	flags := command.Flags()
	p.addReportFlags(command)
	if k.Has(suite.TakesFile) {
		command.Use, command.Args = k.Name+" [FILE]", cobra.MaximumNArgs(1)
	}
	if k.Has(suite.TakesParts) {
		flags.IntVar(&r.Parts, "parts", 0, "split the rows into `P` parts, each with a thread of its own")
	}
	if k.Name == "hgrad" {
		flags.IntVar(&r.HGradOptions.Order, "order", 2, "the degree that the Gauss rule integrates; it has order/2+1 points on each axis")
		flags.IntVar(&r.HGradOptions.Cells, "cells", 4096, "cells in each workset")
		flags.IntVar(&r.HGradOptions.Worksets, "worksets", 8, "worksets, between which the cache is flushed")
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		r.Bench, r.Tables = microbench.Bench{}, nil // those of a sweep's last count
		r.Machine, r.Files, r.File = p.machine, p.opener(), cmp.Or(args...)
		r.GPU, r.Saves, r.PartsGiven = p.onGPU(), p.output != "", flags.Changed("parts")
		err := r.Do(command.Context(), k)
		if r.Rank > 0 {
			p.profileFile = os.DevNull
		}
		if err != nil || len(r.Cases) == 0 {
			return err
		}
		if err := p.print(p.resultsWriter(p.output), k.Name); err != nil {
			return err
		}
		return p.save(command.Context(), k.Name)
	}
	return command
}

func (p *perfCommand) print(w io.Writer, kernel string) error {
	switch r := &p.run; {
	case p.json && kernel == "":
		return report.WriteJSON(w, struct {
			Schema int `json:"schema"`
			*perf.Model
		}{report.Schema, r.Model})
	case p.json:
		for _, c := range slices.SortedStableFunc(slices.Values(r.Cases), func(x, y report.Case) int { return cmp.Compare(x.Size, y.Size) }) {
			if err := report.WriteJSON(w, c); err != nil {
				return err
			}
		}
	case p.bench:
		report.WriteBenchmarkHeader(w, perf.CPU(), r.Probes.Name)
		for _, c := range r.Cases {
			c.WriteBenchmark(w, c.Threads, c.Benchmark, "case="+c.Name, fmt.Sprint("size=", c.Size))
		}
	default:
		if r.Model != nil {
			printTable(w, report.ModelFacts(r.Model))
		}
		for _, t := range r.Tables {
			fmt.Fprintln(w)
			if t.Title != "" {
				fmt.Fprintln(w, printable(t.Title))
			}
			printTable(w, t.Rows)
		}
	}
	return nil
}

func (p *perfCommand) save(ctx context.Context, kernel string) error {
	if p.output == "" && p.reportFile == "" {
		return nil
	}
	err := p.run.LoadModel(ctx)
	page := &report.Page{Model: p.run.Model}
	if err == nil && p.output == "-" {
		err = report.WriteJSON(p.stdout, page.Model)
	} else if err == nil && p.output != "" {
		err = page.Model.WriteFile(ctx, p.output)
	}
	if err != nil || p.reportFile == "" {
		return err
	}
	if kernel != "" {
		page.Cases = p.run.Cases
	}
	return p.writeReport(ctx, page)
}
