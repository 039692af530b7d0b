package main

// --threads, which is one count or a sweep over several.

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/machine"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// threadCounts are the values of --threads. Lists add up; of single counts, the last wins.
type threadCounts struct {
	counts []int
	given  bool
}

func (t *threadCounts) Type() string { return "counts" }

func (t *threadCounts) String() string {
	words := make([]string, len(t.counts))
	for k, count := range t.counts {
		words[k] = strconv.Itoa(count)
	}
	return strings.Join(words, ",")
}

func (t *threadCounts) Set(text string) error {
	words := strings.Split(text, ",")
	if !t.given || len(words) == 1 && len(t.counts) == 1 {
		t.counts, t.given = nil, true
	}
	for _, word := range words {
		count, err := strconv.ParseInt(leadingZeros.ReplaceAllString(strings.TrimSpace(word), "$1$2"), 0, 0)
		if err != nil {
			return errors.New("expected a number of threads, or a list such as 1,2,4")
		}
		t.counts = append(t.counts, int(count))
	}
	return nil
}

// checkThreads refuses a count that is out of range, and a sweep that the command cannot do.
func (a *app) checkThreads(command *cobra.Command) error {
	for _, count := range a.sweep.counts {
		if count < 1 || count > task.MaxThreads {
			return input.Usagef("--threads is %d; expected 1 to %d", count, task.MaxThreads)
		}
	}
	if a.threads = slices.Max(a.sweep.counts); len(a.sweep.counts) == 1 {
		return nil
	}
	flags := command.Flags()
	switch {
	case flags.Lookup("bench") == nil && flags.Lookup("device") == nil:
		return input.Usagef("%s times no phases, so --threads takes one count", command.CommandPath())
	case flags.Changed("mpi") || a.onGPU():
		return input.Usagef("--threads takes one count with --mpi or --device cuda")
	case a.settings[command] == nil && (flags.Changed("output") || flags.Changed("report")):
		return input.Usagef("-o and --report hold the model of one thread count, and --threads has %d", len(a.sweep.counts))
	}
	return nil
}

// keepInput lets a sweep read its files again for each count: it keeps standard input, and refuses any other pipe.
func (a *app) keepInput(command *cobra.Command, args []string) (err error) {
	paths := slices.Clone(args)
	for _, f := range namedFiles(command, slices.DeleteFunc(slices.Clone(readingFlags), func(flag string) bool { return flag == "model" })) {
		paths = append(paths, f.path)
	}
	for _, path := range paths {
		if info, statErr := os.Stat(path); path == "-" {
			a.keptInput, err = io.ReadAll(a.stdin)
		} else if statErr == nil && info.Mode()&os.ModeNamedPipe != 0 {
			return input.Usagef("a sweep reads %s for each of its --threads, and it is a pipe; pass a file, or - for standard input", path)
		}
	}
	return err
}

// useThreads makes a count, and the model of the machine on as many, those of what runs next.
func (a *app) useThreads(count int) {
	if a.threads = count; a.keptInput != nil {
		a.stdin = bytes.NewReader(a.keptInput)
	}
	if !a.machine.Given && a.machine.Threads != count {
		a.machine = machine.Source{Threads: count, Progress: a.machine.Progress}
	}
	a.machine.Threads = count
}

// eachThreadCount runs a body for each count of the sweep, until one fails.
func (a *app) eachThreadCount(body func() error) error {
	for _, count := range a.sweep.counts {
		a.useThreads(count)
		if err := body(); err != nil {
			return err
		}
	}
	return nil
}
