package main

// What every command asks of its arguments and of the files that its flags name.

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
	"github.com/tacho-solver/tacho/internal/sys/safefile"
)

// The flags that name a file, in any command.
var (
	readingFlags = []string{"rhs", "perm", "signs", "weights", "rows-file", "expand", "update", "downdate", "model"}
	writingFlags = []string{"output", "reduced-rhs", "solution", "null-space", "save-factor", "report", "cpuprofile"}
)

// checkEmpty refuses an empty value, as an unset shell variable gives, if the flag decides the answer.
// For another file it warns. The flags that take a word or a number refuse it themselves.
func (a *app) checkEmpty(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case flag.Value.String() != "" && (!isList || !slices.Contains(list.GetSlice(), "")):
		case slices.Contains([]string{"rhs", "signs", "weights", "null-space", "rows", "rows-file", "expand", "update", "downdate"}, flag.Name):
			err = input.Usagef("--%s has an empty value", flag.Name)
		case slices.Contains(readingFlags, flag.Name), slices.Contains(writingFlags, flag.Name):
			a.warnOfFlag("--%s has an empty value, and is ignored", flag.Name)
		}
	})
	return err
}

// A namedFile is a path, and the flag or the argument that gives it.
type namedFile struct{ role, path string }

func namedFiles(command *cobra.Command, flags []string) (files []namedFile) {
	for _, name := range flags {
		if flag := command.Flags().Lookup(name); flag != nil && flag.Value.String() != "" {
			files = append(files, namedFile{"--" + name, flag.Value.String()})
		}
	}
	return files
}

// checkFiles refuses a run that would read standard input twice, lose a file by writing over it, or fail only when it
// comes to write.
func (a *app) checkFiles(command *cobra.Command, args []string) error {
	var kept []namedFile
	written := namedFiles(command, writingFlags)
	// An output may replace a file like itself, as a time step does its right-hand side.
	replaces := map[string]string{"OUT": "FILE", "--output": "--rhs"}
	if like, ok := map[string]string{"order": "--perm", "perf": "--model"}[strings.Fields(command.CommandPath())[1]]; ok {
		replaces["--output"] = like
	}
	if strings.HasSuffix(command.Use, " OUT") {
		if err := job.CheckOutputName(args[1], false); err != nil {
			return err
		}
		args, written = args[:1], append(written, namedFile{"OUT", args[1]})
	}
	for _, path := range args {
		kept = append(kept, namedFile{"FILE", path})
	}
	kept = append(kept, namedFiles(command, readingFlags)...)
	// The file of a flag is read again for each argument.
	if piped := slices.DeleteFunc(slices.Clone(kept), func(f namedFile) bool { return f.path != "-" }); len(piped) > 1 ||
		len(piped) == 1 && piped[0].role != "FILE" && len(args) > 1 {
		return input.Usagef("standard input can be read only once")
	}
	for _, out := range written {
		for _, other := range kept {
			// Standard output would add to the file, and not replace it.
			if (other.role != replaces[out.role] || job.IsStdout(out.path)) && a.isSameFile(out.path, other.path) {
				return input.Usagef("%s would overwrite %s, which %s also names", out.role, out.path, other.role)
			}
		}
		if !job.IsStdout(out.path) {
			kept = append(kept, out)
		}
	}
	return a.checkWritable(command, cmp.Or(args...), written)
}

func (a *app) checkWritable(command *cobra.Command, matrix string, written []namedFile) error {
	isJob := a.settings[command] != nil
	if !isJob && command.Flags().Changed("mpi") {
		return nil // every rank of perf comes here, and only the first writes
	}
	for _, out := range written {
		if out.path == "-" {
			continue
		}
		if err := safefile.Check(out.path); err != nil && isJob { // it fails as the job would, with a line of JSON
			return a.eachFile(command.Context(), []string{cmp.Or(matrix, defaultProblem)}, nil, func(string) ([]string, error) { return nil, err })
		} else if err != nil {
			return err
		}
	}
	return nil
}

// isSameFile reports whether an output and another path name one regular file, or would once it is written.
func (a *app) isSameFile(output, other string) bool {
	first, firstErr := os.Stat(output)
	second, secondErr := os.Stat(other)
	if stdout, ok := unchecked(a.stdout).(*os.File); ok && output == "-" {
		first, firstErr = stdout.Stat()
	}
	if stdin, ok := a.stdin.(*os.File); ok && other == "-" {
		second, secondErr = stdin.Stat()
	}
	if firstErr != nil || secondErr != nil {
		return other != "-" && safefile.SameTarget(output, other)
	}
	return first.Mode().IsRegular() && os.SameFile(first, second)
}

// explainArguments has a wrong number of arguments answered with the command's own usage line.
func explainArguments(command *cobra.Command) {
	check := command.Args
	if check == nil || command.HasSubCommands() {
		return
	}
	command.Args = func(command *cobra.Command, args []string) error {
		switch {
		case check(command, args) == nil:
			return nil
		case len(args) == 0:
			return input.Usagef("an argument is missing; expected %s", command.UseLine())
		}
		return input.Usagef("got the arguments %q; expected %s", args, command.UseLine())
	}
}

// completeChoices has the shell offer the values of each flag whose help lists them, as in a|b|c.
func completeChoices(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if values, _ := pflag.UnquoteUsage(flag); strings.Contains(values, "|") {
			// It fails only for a flag that is unknown or already has a completion.
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(strings.Split(values, "|"), cobra.ShellCompDirectiveNoFileComp))
		}
	})
}
