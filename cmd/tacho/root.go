package main

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// commands lists the subcommands.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		newCholCommand(a),
		newLDLCommand(a),
		newLUCommand(a),
		newLSQCommand(a),
		newSolveCommand(a),
		newOrderCommand(a),
		newIcholCommand(a),
		newSymbolicCommand(a),
		newTrisolveCommand(a),
		newGemmCommand(a),
		newTrsmCommand(a),
		newInverseCommand(a),
		newSchurCommand(a),
		newInfoCommand(a),
		newConvertCommand(a),
		newGenCommand(a),
		newPerfCommand(a),
		newCompareCommand(a),
	}
}

// An app is one run of the program: its streams, and the flags that every command has.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	sweep         threadCounts
	threads       int    // the count of the sweep that is running
	keptInput     []byte // standard input, if a sweep reads it
	json, verbose bool
	instruments
	device string
	mpi    bool

	settings     map[*cobra.Command]*job.Settings
	flagWarnings []factor.Warning

	command *cobra.Command // the one that runs; nil while an error is one of usage
}

// run is the whole program, and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	results := &checkedWriter{w: stdout}
	a := &app{stdin: stdin, stdout: results, stderr: stderr}
	root := a.newRootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil for os.Args
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = results.err
	} else if a.command == nil {
		err = &input.UsageError{Err: err}
	}
	code := exitCode(err)
	onRanks := command.Flags().Changed("mpi") || slices.Contains(args, "--mpi") // a wrong flag ends the parsing
	if onRanks && job.IsToldByAnother(ctx, err) {
		return code
	}
	if a.printError(err); code == exitUsage {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	}
	return code
}

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tacho",
		Short: "A sparse direct solver that times every phase against a model of the machine",
		Long: "Tacho is a sparse direct solver that times every phase against a model of the machine.\n\n" +
			"A FILE is a Matrix Market or Harwell-Boeing file, plain or compressed; - for standard input; or a built-in\n" +
			"problem: gallery:poisson2d:N, gallery:poisson3d:N or gallery:elasticity3d:N.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	a.sweep.counts = []int{task.Threads(0)}
	flags.Var(&a.sweep, "threads", "use at most `N` threads; a list, such as 1,2,4, gives a result for each")
	flags.BoolVar(&a.json, "json", false, "print one JSON line for each result")
	flags.BoolVar(&a.verbose, "verbose", false, "print more detail")
	a.settings = map[*cobra.Command]*job.Settings{}
	root.AddCommand(a.commands()...)
	flags.StringVar(&a.modelFile, "model", "", "take bounds and predictions from the machine model in `FILE`")
	flags.StringVar(&a.profileFile, "cpuprofile", "", "write a CPU profile to `FILE`, its samples labelled by phase")
	for _, prepare := range []func(*cobra.Command){a.surround, explainArguments, completeChoices, readDecimals} {
		eachCommand(root, prepare)
	}
	return root
}

func eachCommand(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, child := range command.Commands() {
		eachCommand(child, visit)
	}
}

// surround adds what all commands do around their own code, after cobra has accepted the arguments.
func (a *app) surround(command *cobra.Command) {
	if body := command.RunE; body != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			a.command = command
			if err := a.checkThreads(command); err != nil {
				return err
			}
			return a.inPlace(command, func() error {
				if err := a.checkEmpty(command); err != nil {
					return err
				}
				if err := a.checkFiles(command, args); err != nil {
					return err
				}
				if len(a.sweep.counts) > 1 {
					if err := a.keepInput(command, args); err != nil {
						return err
					}
				}
				return a.instrumented(command.Context(), func() error {
					if a.settings[command] != nil { // a job sweeps file by file
						return body(command, args)
					}
					return a.eachThreadCount(func() error { return body(command, args) })
				})
			})
		}
	}
}

func (a *app) opener() input.Opener { return input.Opener{Stdin: a.stdin, Threads: a.threads} }
func (a *app) output() job.Output   { return job.Output{Stdout: a.stdout, Threads: a.threads} }

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
