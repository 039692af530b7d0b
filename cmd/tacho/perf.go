package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/microbench"
	"github.com/tacho-solver/tacho/internal/probe"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/perf"
)

// perfBackends lists the places other than this process's threads where kernels can run. Each lives in a file of its own.
func (a *app) perfBackends() []perfBackend {
	return []perfBackend{mpiBackend(), a.cudaBackend()}
}

// A perfBackend runs some of the kernels elsewhere, such as on a GPU or under MPI.
type perfBackend struct {
	// flag names the back end in messages, such as "--device cuda".
	flag string
	// addFlags defines its persistent flags on the perf command, and selected tells whether they ask for it.
	addFlags func(*cobra.Command)
	selected func() bool
	// kernels holds its variants by name. The name "" is tacho perf with no kernel.
	kernels map[string]perfKernel
}

// A perfKernel measures, and adds its cases to p.Cases. If it leaves none, as a rank other than the first does, nothing
// is printed or written.
type perfKernel func(ctx context.Context, p *perfRun) error

// A perfRun is one run of tacho perf.
type perfRun struct {
	*app
	microbench.Bench
	file string // the FILE argument, or ""

	full   bool
	output string
	parts  int // zero unless --parts is given
	hgrad  microbench.HGradOptions

	// tables, if a kernel sets them, are what people see in place of the table of cases.
	tables []titledTable
}

type titledTable struct {
	title string
	rows  [][]string
}

func newPerfCommand(a *app) *cobra.Command {
	p, backends := &perfRun{app: a}, a.perfBackends()
	runE := func(name string, cpu perfKernel) func(*cobra.Command, []string) error {
		return func(command *cobra.Command, args []string) error {
			kernel := cpu
			for _, backend := range backends {
				if backend.selected() {
					if kernel = backend.kernels[name]; kernel == nil {
						return usageErrorf("%s does not run with %s", command.CommandPath(), backend.flag)
					}
					break // the first has the say, and may use the others
				}
			}
			if len(args) > 0 {
				p.file = args[0]
			}
			if err := p.checkFlags(command); err != nil {
				return err
			}
			return p.run(command.Context(), name, kernel)
		}
	}
	command := &cobra.Command{
		Use:   "perf [KERNEL]",
		Short: "Measure this machine's tables, or run a kernel benchmark against them",
		Long: "With no KERNEL, perf measures the machine, improves the cached model, and prints it.\n" +
			"A kernel checks its own result, and prints the best of several runs beside its bound.",
		Example: "  tacho perf -o machine.json\n  tacho perf spmv a.mtx --parts 4",
		Args:    cobra.NoArgs,
		RunE:    runE("", perfModel),
	}
	flags := command.PersistentFlags()
	flags.BoolVar(&p.full, "full", false, "run the whole range of sizes, also those over 256 MB")
	flags.StringVarP(&p.output, "output", "o", "", "save the machine model in `FILE`")
	a.addReportFlags(command)
	for _, backend := range backends {
		backend.addFlags(command)
	}
	for _, k := range perfKernels() {
		child := &cobra.Command{Use: k.name, Short: k.short, Args: cobra.NoArgs, RunE: runE(k.name, k.run)}
		if k.takesFile {
			child.Use, child.Args = k.name+" [FILE]", cobra.MaximumNArgs(1)
		}
		if k.addFlags != nil {
			k.addFlags(p, child)
		}
		a.addReportFlags(child)
		command.AddCommand(child)
	}
	return command
}

func (p *perfRun) run(ctx context.Context, name string, kernel perfKernel) (err error) {
	if p.Probes, err = probe.Selected(); err != nil {
		return err
	}
	p.Threads, p.Patience = p.threads, 50*time.Millisecond
	if p.full {
		p.Patience *= 5
	}
	pprof.Do(ctx, pprof.Labels("phase", cmp.Or(name, "calibrate")), func(ctx context.Context) {
		defer p.progress().Show(cmp.Or(name, "measuring this machine"), nil)()
		err = kernel(ctx, p)
	})
	if err != nil || len(p.Cases) == 0 {
		return err
	}
	for i := range p.Cases {
		c := &p.Cases[i]
		c.Schema, c.Benchmark, c.Threads = report.Schema, cmp.Or(c.Benchmark, name), cmp.Or(c.Threads, p.threads)
	}
	if err := p.print(p.resultsWriter(p.output), name); err != nil {
		return err
	}
	return p.save(ctx, name)
}

func (p *perfRun) print(w io.Writer, name string) error {
	switch {
	case p.json && name == "":
		return printJSON(w, struct {
			Schema int `json:"schema"`
			*perf.Model
		}{report.Schema, p.Model})
	case p.json:
		for _, c := range slices.SortedStableFunc(slices.Values(p.Cases), func(x, y report.Case) int { return cmp.Compare(x.Size, y.Size) }) {
			if err := printJSON(w, c); err != nil {
				return err
			}
		}
	case p.bench:
		report.WriteBenchmarkHeader(w, perf.CPU(), p.Probes.Name)
		for _, c := range p.Cases {
			c.WriteBenchmark(w, c.Threads, c.Benchmark, "case="+c.Name, fmt.Sprint("size=", c.Size))
		}
	default:
		if p.tables == nil {
			p.tables = []titledTable{{rows: report.CaseTable(p.Cases)}}
		}
		if p.Model != nil {
			printTable(w, report.ModelFacts(p.Model))
		}
		for _, t := range p.tables {
			fmt.Fprintln(w)
			if t.title != "" {
				fmt.Fprintln(w, printable(t.title))
			}
			printTable(w, t.rows)
		}
	}
	return nil
}

func (p *perfRun) save(ctx context.Context, name string) error {
	if p.output == "" && p.reportFile == "" {
		return nil
	}
	err := p.loadModel(ctx)
	if err == nil && p.output == "-" {
		err = printJSON(p.stdout, p.Model)
	} else if err == nil && p.output != "" {
		err = p.Model.WriteFile(ctx, p.output)
	}
	if err != nil || p.reportFile == "" {
		return err
	}
	page := &report.Page{Model: p.Model}
	if name != "" {
		page.Cases = p.Cases
	}
	return p.writeReport(ctx, page)
}

// loadModel gives the run a model for its bounds, unless it has one.
func (p *perfRun) loadModel(ctx context.Context) (err error) {
	switch {
	case p.Model != nil:
	case p.model != nil:
		p.Model = p.model
	default:
		p.Model, err = perf.Load(ctx, p.threads)
	}
	return err
}
