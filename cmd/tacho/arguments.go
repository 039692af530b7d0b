package main

// What every command asks of its arguments and of the files that its flags name.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The flags that name a file, in any command.
var (
	readingFlags = []string{"rhs", "perm", "signs", "rows-file", "expand", "model"}
	writingFlags = []string{"output", "reduced-rhs", "solution", "save-factor", "report", "cpuprofile"}
)

// checkFiles refuses a run that would read standard input twice, or lose a file by writing over it.
func checkFiles(command *cobra.Command, args []string) error {
	if strings.HasSuffix(command.Use, " OUT") {
		args = args[:len(args)-1]
	}
	path := func(flag string) string {
		if f := command.Flags().Lookup(flag); f != nil {
			return f.Value.String()
		}
		return ""
	}
	var beside []string // read again for each argument
	for _, flag := range readingFlags {
		beside = append(beside, path(flag))
	}
	if count(args, "-")+count(beside, "-")*max(1, len(args)) > 1 {
		return usageErrorf("standard input can be read only once")
	}
	kept := slices.Clone(args)
	for _, flag := range writingFlags {
		if written := path(flag); written != "" && !isStdout(written) {
			if k := slices.IndexFunc(kept, func(other string) bool { return isSameFile(written, other) }); k >= 0 {
				return usageErrorf("--%s would overwrite %s", flag, kept[k])
			}
			kept = append(kept, written)
		}
		if flag == "output" { // it alone may replace a file like itself, as a time step does its right-hand side
			kept = append(kept, beside...)
		}
	}
	return nil
}

func count(names []string, name string) int {
	return len(slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other != name }))
}

// isSameFile reports whether two paths name one regular file, or would once it is written.
func isSameFile(path, other string) bool {
	first, firstErr := os.Stat(path)
	second, secondErr := os.Stat(other)
	if firstErr != nil || secondErr != nil {
		return other != "" && filepath.Clean(path) == filepath.Clean(other)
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
			return usageErrorf("an argument is missing; expected %s", command.UseLine())
		}
		return usageErrorf("got the arguments %q; expected %s", args, command.UseLine())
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
