package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/measure/report"
)

// jsonHead starts the JSON line of a result about a matrix.
type jsonHead struct {
	Schema int    `json:"schema"`
	Matrix string `json:"matrix"`
}

func newJSONHead(matrix string) jsonHead { return jsonHead{Schema: report.Schema, Matrix: matrix} }

// printTable aligns rows of cells, which may hold the user's text.
func printTable(w io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for k, cell := range row {
			cells[k] = printable(cell)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	table.Flush()
}

// printable escapes whatever in text a terminal would obey, or not show.
func printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		piece := text[:size]
		if !strconv.IsGraphic(r) || r == utf8.RuneError {
			quoted := strconv.Quote(piece)
			piece = quoted[1 : len(quoted)-1]
		}
		out.WriteString(piece)
		text = text[size:]
	}
	return out.String()
}

func (a *app) printError(err error) {
	if batch, ok := err.(*batchError); err == nil || ok && batch.files == 1 { //nolint:errorlint // it is never wrapped
		return
	}
	text := printable(a.explain(err))
	if a.command == nil {
		text = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(text) // cobra's suggestions span lines
	}
	fmt.Fprintln(a.stderr, "tacho:", strings.TrimSpace(text))
}

// warnf prints a line on standard error.
func (a *app) warnf(format string, args ...any) {
	fmt.Fprintln(a.stderr, "tacho: warning:", printable(fmt.Sprintf(format, args...)))
}

// warnOfFlag also keeps the warning for each result.
func (a *app) warnOfFlag(format, flag string) {
	a.warnf(format, flag)
	a.flagWarnings = append(a.flagWarnings, factor.Warning{Kind: "flag", Message: fmt.Sprintf(format, flag)})
}

// isTerminal reports whether a stream of the app is a terminal.
func isTerminal(w io.Writer) bool {
	file, ok := unchecked(w).(interface{ Fd() uintptr })
	return ok && term.IsTerminal(int(file.Fd()))
}

func unchecked(w io.Writer) io.Writer {
	if checked, ok := w.(*checkedWriter); ok {
		return checked.w
	}
	return w
}

// A checkedWriter keeps the first failure, so that results lost to a full disk fail the run.
type checkedWriter struct {
	w   io.Writer
	err error
}

func (c *checkedWriter) Write(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.w.Write(p)
	}
	return n, c.err
}
