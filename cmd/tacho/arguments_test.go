package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestStandardInputIsReadOnce(t *testing.T) {
	for _, line := range []string{"info - -", "compare - -", "order - --perm -", "convert - - --perm -", "chol a --rhs - --perm -", "symbolic a b --perm -"} {
		invoke(t, strings.Fields(line)...).fails(exitUsage, "only once")
	}
}

func TestAWrongCountOfArgumentsShowsTheUsageLine(t *testing.T) {
	invoke(t, "order").fails(exitUsage, "missing", "tacho order FILE...")
	invoke(t, "convert", "a.mtx").fails(exitUsage, `"a.mtx"`, "tacho convert IN OUT")
	invoke(t, "gemm", "100").fails(exitUsage, `"100"`, "tacho gemm [flags]")
}

func TestTheShellCompletesAFlagsChoices(t *testing.T) {
	invoke(t, "__complete", "chol", "--ordering", "").succeeds("auto\nnd\namd\nrcm\nnatural\n")
	invoke(t, "__complete", "ldl", "--triangle", "").succeeds("lower\nupper\n")
}

func TestEveryFlagHasHelpAndEveryFileFlagIsChecked(t *testing.T) {
	checked := slices.Concat(readingFlags, writingFlags)
	for _, command := range new(app).newRootCommand().Commands() {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(flag)
			if !strings.Contains(usage, " ") || value == "FILE" && !slices.Contains(checked, flag.Name) {
				t.Errorf("tacho %s --%s %s: %q", command.Name(), flag.Name, value, usage)
			}
		})
	}
}

func TestTheKernelVariableForcesASetOrFails(t *testing.T) {
	t.Setenv("TACHO_KERNEL", "sse9")
	invoke(t, "chol", "gallery:poisson2d:3").fails(exitFailure, "TACHO_KERNEL", "go")
	t.Setenv("TACHO_KERNEL", "go")
	invoke(t, "symbolic", "gallery:poisson2d:3", "--json").succeeds(`"kernel":"go"`)
}
