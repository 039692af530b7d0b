package main

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/task"
)

// commands lists the subcommands. Each lives in a file of its name.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		newCholCommand(a),
		newLDLCommand(a),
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

	threads       int // at least 1 once a command runs
	json, verbose bool
	instruments
	mpiState
	gpuState

	started bool // false while an error is one of usage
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
	} else if !a.started {
		err = &usageError{err}
	}
	a.printError(err)
	code := exitCode(err)
	if code == exitUsage {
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
	flags.IntVar(&a.threads, "threads", task.Threads(0), "use at most `N` threads")
	flags.BoolVar(&a.json, "json", false, "print one JSON line for each result")
	flags.BoolVar(&a.verbose, "verbose", false, "print more detail")
	root.AddCommand(a.commands()...)
	a.addDevice(root)
	a.addInstruments(root)
	eachCommand(root, a.checkSharedFlags)
	a.addMPI(root)
	eachCommand(root, explainArguments)
	eachCommand(root, completeChoices)
	return root
}

func eachCommand(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, child := range command.Commands() {
		eachCommand(child, visit)
	}
}

// checkSharedFlags runs before each command's own code, after cobra has accepted its arguments.
func (a *app) checkSharedFlags(command *cobra.Command) {
	if body := command.RunE; body != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			if a.threads < 1 || a.threads > task.MaxThreads {
				return usageErrorf("--threads is %d; expected 1 to %d", a.threads, task.MaxThreads)
			}
			if err := checkFiles(command, args); err != nil {
				return err
			}
			a.started = true
			return body(command, args)
		}
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
