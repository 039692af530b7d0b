package main

import (
	"context"
	"fmt"
	"runtime/debug"
)

// A batchError ends a run whose failures have been printed. Its code is that of the first.
type batchError struct{ failed, files, code int }

func (e *batchError) Error() string { return fmt.Sprintf("%d of %d files failed", e.failed, e.files) }

// A printedError is the failure of a job that has printed its own JSON line, such as a result that missed its check.
type printedError struct{ error }

func (e *printedError) Unwrap() error { return e.error }

type jsonFailure struct {
	jsonHead
	Error    string `json:"error"`
	ExitCode int    `json:"exit_code"`
}

// eachFile runs job on each FILE, and goes on past failures, which it prints under the file's name.
// After several files it prints a table of the cells that job returned, under the given headings.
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
			if err := a.printFailure(file, named(file, err)); err != nil {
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
	if len(files) > 1 && !a.json {
		printTable(a.stdout, table)
	}
	if outcome.failed > 0 {
		return outcome
	}
	return nil
}

func (a *app) printFailure(file string, err error) error {
	a.printError(err)
	if !a.json || is[*printedError](err) {
		return nil
	}
	return printJSON(a.stdout, jsonFailure{newJSONHead(file), explain(err), exitCode(err)})
}
