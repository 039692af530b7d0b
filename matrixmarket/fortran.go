package matrixmarket

// The formats of a Harwell-Boeing file may have I, F, E, ES, EN, D and G fields, X, P and groups, under Fortran's rules for
// implied decimals and scale factors. A blank value is zero. A line whose blanks give the expected count of numbers is read
// by those, which admits files a column narrower than their format, as SciPy's are.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/tacho-solver/tacho/crs"
)

// split cuts a line into its fields, or fewer if it is short. Blanks decide when they give that many numbers, since some
// writers are a column off their own format. Otherwise the columns do, since fields may touch or be blank.
func (record fortranRecord) split(fields [][]byte, line []byte) [][]byte {
	fields = fields[:0]
	var room [48]byte
	for field := range bytes.FieldsSeq(line) {
		k := min(len(fields), len(record)-1)
		if _, ok := normalizeNumber(room[:0], field); !ok || len(field) > record[k].end-record[k].gap {
			fields = fields[:0]
			break
		}
		fields = append(fields, field)
	}
	if len(fields) == len(record) {
		return fields
	}
	fields = fields[:0]
	for _, f := range record {
		if f.gap >= len(line) {
			break
		}
		start, end := min(f.start, len(line)), min(f.end, len(line))
		if bytes.ContainsAny(line[f.gap:start], "+-.0123456789") { // the number has spilled into the skipped columns
			start = f.gap
		}
		field := bytes.TrimSpace(line[start:end])
		if len(field) == 0 && end < f.end {
			break
		}
		fields = append(fields, field)
	}
	return fields
}

// parse reads a field by Fortran's rules for blanks, implied decimals and the scale factor.
func (f fortranField) parse(field []byte, single bool) (float64, error) {
	if len(field) == 0 {
		return 0, nil
	}
	if at := bytes.IndexByte(field, ' '); at > 0 && !isDigit(field[at-1]) && field[at-1] != '.' {
		field = bytes.ReplaceAll(field, []byte(" "), nil) // old compilers wrote 1.0E 01 and 1.0E+ 1
	}
	var room [48]byte
	text, ok := normalizeNumber(room[:0], field)
	if !ok || text[len(text)-1] > '9' {
		return parseValue(field, single)
	}
	mantissa, exponent, hasExponent := bytes.Cut(text, []byte("e"))
	shift := 0
	if !hasExponent {
		shift -= f.scale
	}
	if bytes.IndexByte(mantissa, '.') < 0 {
		shift -= f.decimals
	}
	if shift != 0 {
		power, _ := strconv.ParseInt(string(exponent), 10, 32) // zero if absent, and clamped if huge
		field = fmt.Appendf(nil, "%se%d", string(mantissa), power+int64(shift))
	}
	return parseValue(field, single)
}

// readBlock gives take each of the count fields of a block, which starts on a new line.
func (r *Reader) readBlock(what string, f fortranFormat, count int, take func(k int, field []byte, as fortranField) error) error {
	var fields [][]byte
	for k, record := 0, f.first; k < count; {
		line, err := r.nextBoeingLine("the " + what)
		if err != nil {
			return err
		}
		n := min(len(record), count-k)
		record = record[:n]
		width := record[n-1].end
		if len(bytes.TrimSpace(line)) == 0 {
			if !f.blankIsZero || len(line) < width {
				continue
			}
			r.boeing.blankLine = r.text.line
		}
		cutOff := r.text.unended && len(line) < width && len(line) != width-n
		if fields = record.split(fields, line); len(fields) < n || cutOff {
			return invalid(r.text.line, "expected %d %s in %d columns, but found %s; the line is cut off, or has lost the blanks at its end",
				n, what, width, quote(line))
		}
		for at, field := range fields {
			if err := take(k, field, record[at]); err != nil {
				if _, overLimit := errors.AsType[*crs.LimitError](err); overLimit {
					return err
				}
				return invalid(r.text.line, "%v", err)
			}
			k++
		}
		r.source.credit(n)
		record = f.later
	}
	return nil
}

func (r *Reader) nextBoeingLine(within string) ([]byte, error) {
	line, err := r.text.next()
	if errors.Is(err, io.EOF) {
		return nil, invalid(r.text.line, "the file ends within %s; expected more lines", within)
	}
	return line, err
}
