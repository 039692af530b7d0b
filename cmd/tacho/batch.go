package main

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/job"
	"github.com/tacho-solver/tacho/internal/measure/report"
)

// A batchError ends a run whose failures have been printed. Its code is that of the first.
type batchError struct{ failed, files, code int }

func (e *batchError) Error() string { return fmt.Sprintf("%d of %d files failed", e.failed, e.files) }

type jsonFailure struct {
	jsonHead
	Error    string `json:"error"`
	ExitCode int    `json:"exit_code"`
}

// eachFile runs job on each FILE, and goes on past failures, which it prints under the file's name.
// After several files it prints a table of the cells that job returned, under the given headings, if any.
func (a *app) eachFile(ctx context.Context, files, headings []string, job func(file string) (cells []string, err error)) error {
	outcome := &batchError{files: len(files)}
	table := [][]string{append(append([]string{"matrix"}, headings...), "result")}
	for k, file := range files {
		if k > 0 {
			debug.FreeOSMemory() // so that the last matrix counts neither against the limit nor in the time of this one
		}
		cells, err := job(file)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if exitCode(err) == exitUsage && len(files) == 1 {
			return err
		}
		result := "ok"
		if err != nil {
			result = fmt.Sprintf("failed (exit %d)", exitCode(err))
			if outcome.failed++; outcome.failed == 1 {
				outcome.code = exitCode(err)
			}
			if err := a.printFailure(file, input.Named(file, err)); err != nil {
				return err
			}
		} else if len(files) > 1 && !a.json {
			fmt.Fprintln(a.stdout)
		}
		for len(cells) < len(headings) {
			cells = append(cells, "-")
		}
		table = append(table, append(append([]string{file}, cells...), result))
	}
	if len(files) > 1 && !a.json && headings != nil {
		printTable(a.stdout, table)
	}
	if outcome.failed > 0 {
		return outcome
	}
	return nil
}

func (a *app) printFailure(file string, err error) error {
	a.printError(err)
	if !a.json || is[*job.FailedCheck](err) {
		return nil
	}
	return report.WriteJSON(a.stdout, jsonFailure{newJSONHead(file), a.explain(err), exitCode(err)})
}
