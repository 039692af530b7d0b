package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestNoOutputOverwritesAnInputOrAnotherOutput(t *testing.T) {
	text := market("coordinate real symmetric", "1 1 1|1 1 4")
	matrix, b, fresh := tempFile(t, "a.mtx", text), tempFile(t, "b.txt", "8\n"), filepath.Join(t.TempDir(), "x.mtx")
	for _, args := range [][]string{
		{"chol", "-o", matrix}, {"order", "-o", matrix}, {"inverse", "-o", matrix}, {"solve", "-o", matrix},
		{"ldl", "--report", matrix}, {"info", "--cpuprofile", matrix},
		{"ichol", "--rhs", b, "--report", b}, {"chol", "-o", fresh, "--report", fresh},
	} {
		tacho(t, append(args, matrix)...).fails(exitUsage, "would overwrite")
	}
	if kept, err := os.ReadFile(matrix); err != nil || string(kept) != text {
		t.Errorf("the matrix is now %q, %v", kept, err)
	}
	tacho(t, "chol", matrix, "--rhs", b, "-o", b).succeeds()
	tacho(t, "chol", matrix, "--rhs", b, "-o", "-").printsMatrix(0.5)
	tacho(t, "convert", matrix, matrix).succeeds()
}

func TestStandardInputIsReadOnce(t *testing.T) {
	for _, line := range []string{"info - -", "compare - -", "order - --perm -", "convert - - --perm -", "chol a --rhs - --perm -", "symbolic a b --perm -"} {
		tacho(t, strings.Fields(line)...).fails(exitUsage, "only once")
	}
}

func TestAWrongCountOfArgumentsShowsTheUsageLine(t *testing.T) {
	tacho(t, "order").fails(exitUsage, "missing", "tacho order FILE...")
	tacho(t, "convert", "a.mtx").fails(exitUsage, `"a.mtx"`, "tacho convert IN OUT")
	tacho(t, "gemm", "100").fails(exitUsage, `"100"`, "tacho gemm [flags]")
}

func TestTheShellCompletesAFlagsChoices(t *testing.T) {
	tacho(t, "__complete", "chol", "--ordering", "").succeeds("auto\nnd\namd\nrcm\nnatural\n")
	tacho(t, "__complete", "ldl", "--triangle", "").succeeds("lower\nupper\n")
}

func TestEveryFlagHasHelpAndEveryFileFlagIsChecked(t *testing.T) {
	checked := append(append([]string{}, readingFlags...), writingFlags...)
	for _, command := range new(app).newRootCommand().Commands() {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(flag)
			if !strings.Contains(usage, " ") || value == "FILE" && count(checked, flag.Name) != 1 {
				t.Errorf("tacho %s --%s %s: %q", command.Name(), flag.Name, value, usage)
			}
		})
	}
}

func TestTheKernelVariableForcesASetOrFails(t *testing.T) {
	t.Setenv("TACHO_KERNEL", "sse9")
	tacho(t, "chol", "gallery:poisson2d:3").fails(exitFailure, "TACHO_KERNEL", "go")
	t.Setenv("TACHO_KERNEL", "go")
	tacho(t, "symbolic", "gallery:poisson2d:3", "--json").succeeds(`"kernel":"go"`)
}
