package matrixmarket

// Plain columns of numbers, as people type them and spreadsheets save them. A line that could be a row is never skipped.

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

const (
	plainForm = "the plain form is numbers alone, one row on each line"
	// maxTitles lines may stand above the numbers.
	maxTitles = 8
)

var (
	// errorCell is what a spreadsheet shows for a failed formula, in any language: #N/A, #DIV/0!, #NAME?, #WERT!.
	errorCell = regexp.MustCompile(`^(#(?:[^\s\p{Ll},;"#!?]+[!?]|\p{Lu}/\p{Lu}|n/a|NV|YOK|GETTING_DATA))(?:$|[\s,;"])`)
	// percentSign ends a cell, where a comment would have some text.
	percentSign = regexp.MustCompile(`^%(?:\s*$|[,;"]|\s+-?[\d.]+ ?%)`)
	// missingValue is a word that programs write in place of a number.
	missingValue = regexp.MustCompile(`(?i)^(?:n/?a|n\.a\.|null|none|nil|missing|true|false|error|err:\d+)$`)
	decimalWord  = regexp.MustCompile(`\s[-+]?\d+\.\d`)
	thousands    = regexp.MustCompile(`^[-+]?\d{1,3}(?:,\d{3})+\.\d*$`)
	titleStart   = regexp.MustCompile(`^[\s",;]*\pL`)
	numberStart  = regexp.MustCompile(`^[\s",;]*(?:[-+.]*\d|#\S*[!?/])`)
	bannerTrace  = regexp.MustCompile(`(?i)matrixmarket|(?:coordinate|array)[\s,;]+(?:real|double|integer|complex|pattern)`)
)

// startsColumns reports whether lines, which do not start with a banner or a comment, have a row of numbers near the top.
func startsColumns(lines []byte) bool {
	titles := 0
	for line := range bytes.Lines(lines) {
		switch text := stripComment(line); {
		case startsWithNumber(text) || errorCell.Match(bytes.TrimSpace(line)):
			return true
		case bannerTrace.Match(line):
			return false
		case len(text) == 0:
		case numberStart.Match(line):
			return true
		case titles == maxTitles:
			return false
		default:
			titles++
		}
	}
	return false
}

// splitCells cuts a line at its semicolons, or else its commas, or else its blanks, but not between quotes.
// It drops the quotes, and the empty cells at the end.
func splitCells(cells [][]byte, line []byte) (_ [][]byte, separator byte) {
	separator, quoted := ' ', false
	for _, c := range line {
		if quoted = quoted != (c == '"'); !quoted && (c == ';' || c == ',' && separator == ' ') {
			separator = c
		}
	}
	cells = cells[:0]
	if separator == ' ' && bytes.IndexByte(line, '"') < 0 {
		return slices.AppendSeq(cells, bytes.FieldsSeq(line)), separator
	}
	quoted = false
	for start, at := 0, 0; at <= len(line); at++ {
		if at < len(line) {
			c := line[at]
			if quoted = quoted != (c == '"'); quoted || c != separator && (separator != ' ' || !isBlank(c)) {
				continue
			}
		}
		cell := bytes.TrimSpace(line[start:at])
		if n := len(cell); n > 1 && cell[0] == '"' && cell[n-1] == '"' {
			cells = append(cells, bytes.TrimSpace(cell[1:n-1]))
		} else if n > 0 || separator != ' ' {
			cells = append(cells, cell)
		}
		start = at + 1
	}
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells, separator
}

func isNumber(cell []byte) bool {
	_, ok := normalizeNumber(nil, cell)
	return ok
}

// A sheet collects the rows of a file of plain columns.
type sheet[T crs.Scalar] struct {
	crs.Dense[T]
	cells     [][]byte
	lastTitle int // its line
	// likeRows are the titles that hold a value, by their number of cells. One as wide as the rows is a bad row.
	likeRows map[int]error
	// emptyRow is a fault if a row follows it.
	emptyRow error
	// Commas separate numbers only in a file that has decimal points or quotes, since "1,5" could be one and a half.
	// The point of "1,234.5" proves nothing.
	comma         error
	commasAreSafe bool
}

func readColumns[T crs.Scalar](r *Reader) (crs.Dense[T], error) {
	s := sheet[T]{likeRows: map[int]error{}}
	for {
		line, err := r.text.next()
		if errors.Is(err, io.EOF) {
			break
		}
		before := len(s.Data)
		if err == nil {
			err = s.take(r.text.line, bytes.TrimSpace(line))
		}
		if err != nil {
			return crs.Dense[T]{}, err
		}
		r.source.credit(len(s.Data) - before)
	}
	if err := s.check(); err != nil {
		return crs.Dense[T]{}, err
	}
	return s.Dense, r.source.drain()
}

func (s *sheet[T]) take(number int, line []byte) error {
	text := stripComment(line)
	if comment := bytes.TrimSpace(line[len(text):]); len(comment) > 0 {
		if cell := errorCell.FindSubmatch(comment); cell != nil {
			return invalid(number, "%s is a spreadsheet's error, where a number was expected; %s", quote(cell[1]), plainForm)
		}
		if len(text) > 0 && isDigit(text[len(text)-1]) && !titleStart.Match(text) && percentSign.Match(comment) {
			return invalid(number, "%s holds a percentage; %s", quote(line), plainForm)
		}
	}
	if len(text) == 0 {
		return nil
	}
	var separator byte
	switch s.cells, separator = splitCells(s.cells, text); {
	case len(s.cells) == 0:
		if s.emptyRow == nil && (s.Rows > 0 || separator == ' ') {
			s.emptyRow = invalid(number, "the row %s is empty; %s", quote(line), plainForm)
		}
		return nil
	case s.Rows == 0 && titleStart.Match(text) && !isNumber(s.cells[0]):
		s.lastTitle, s.emptyRow = number, nil
		s.noteTitle(number, text, separator)
		return nil
	}
	s.commasAreSafe = s.commasAreSafe || bytes.ContainsAny(text, `."`) && !thousands.Match(text)
	if s.comma == nil && separator == ',' && len(s.cells) > 1 {
		s.comma = commaError(number, text)
	}
	err := s.addRow(number, text)
	if err != nil && separator == ',' && len(s.cells) > 1 && slices.ContainsFunc(s.cells, func(cell []byte) bool { return bytes.ContainsAny(cell, " \t") }) {
		return commaError(number, text)
	}
	return err
}

func commaError(number int, text []byte) error {
	return invalid(number, "in %s, a comma could separate columns or mark decimals or thousands; "+
		"use blanks between columns and a point for decimals", quote(text))
}

// noteTitle records the widths at which a title could be a row with a bad cell.
func (s *sheet[T]) noteTitle(number int, text []byte, separator byte) {
	fault := invalid(number, "%s is neither a title nor a row of numbers; %s", quote(text), plainForm)
	if slices.ContainsFunc(s.cells, func(cell []byte) bool { return isNumber(cell) || missingValue.Match(cell) }) {
		s.likeRows[len(s.cells)] = fault
	}
	if decimalWord.Match(text) {
		if separator == ' ' {
			separator = '\t'
		}
		s.likeRows[1+bytes.Count(text, []byte{separator})] = fault
	}
}

func (s *sheet[T]) addRow(number int, text []byte) (err error) {
	if s.Rows == 0 {
		s.Cols, s.Stride = len(s.cells), len(s.cells)
		err = s.likeRows[s.Cols]
	}
	if err = cmp.Or(err, s.emptyRow); err != nil {
		return err
	}
	if len(s.cells) != s.Cols {
		return invalid(number, "expected %d numbers as in the first row, but found %d in %s; %s", s.Cols, len(s.cells), quote(text), plainForm)
	}
	if s.Data, err = grow(s.Data, s.Cols); err != nil {
		return err
	}
	for k, cell := range s.cells {
		if len(cell) == 0 {
			return invalid(number, "cell %d of %s is empty; %s", k+1, quote(text), plainForm)
		}
		v, err := parseValue(cell, scalar.IsSingle[T]())
		if err != nil {
			return invalid(number, "%v; %s", err, plainForm)
		}
		s.Data = append(s.Data, scalar.FromReal[T](v))
	}
	s.Rows++
	return nil
}

// check refuses what only the whole file shows to be ambiguous.
func (s *sheet[T]) check() error {
	switch {
	case s.Rows == 0:
		return invalid(s.lastTitle, "found titles and no numbers; %s", plainForm)
	case s.comma != nil && !s.commasAreSafe:
		return s.comma
	case s.lastTitle > 0 && s.countsRows():
		return invalid(s.lastTitle, "the first column under this title counts the rows, so it could be an index or data; "+
			"delete the column, or else the title: %s", plainForm)
	}
	return nil
}

// countsRows reports whether the first of several columns counts from 0 or 1, as the index of pandas or R does.
func (s *sheet[T]) countsRows() bool {
	first := scalar.Re(s.Data[0])
	for i := range s.Rows {
		if scalar.Re(s.Data[i*s.Stride]) != first+float64(i) {
			return false
		}
	}
	return s.Rows > 1 && s.Cols > 1 && (first == 0 || first == 1)
}
