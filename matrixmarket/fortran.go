package matrixmarket

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/tacho-solver/tacho/crs"
)

// A fortranFormat is one repeated edit descriptor, such as (16I5), (1P,4E20.12) or (3(1X,D24.16)).
type fortranFormat struct {
	perLine  int
	width    int // with the blanks that an X puts before the field
	decimals int // the digits after the point that a number without one implies
	scale    int // a number without an exponent is 10^scale times its value
}

var fortranDescriptor = regexp.MustCompile(
	`^\((?:([+-]?\d{1,3})P,?)?(\d{0,4})\(?(?:(\d{1,3})X,)?(?:([+-]?\d{1,3})P,?)?(I|F|D|G|E[SN]?)(\d{1,4})(?:\.(\d{1,3}))?(?:E\d)?\)?\)$`)

func parseFortranFormat(text string) (f fortranFormat, ok bool) {
	match := fortranDescriptor.FindStringSubmatch(strings.ToUpper(strings.Join(strings.Fields(text), "")))
	if match == nil {
		return f, false
	}
	number := func(group int) int {
		n, _ := strconv.Atoi(match[group]) // an absent one is zero
		return n
	}
	f = fortranFormat{perLine: max(1, number(2)), width: number(3) + number(6)}
	if match[5] != "I" {
		f.decimals, f.scale = number(7), number(1)+number(4)
	}
	return f, f.width > 0
}

// split cuts a line into n fields. Blanks decide when they give n numbers, since some writers are a column off their
// own format. Otherwise the widths do, since fields may touch.
func (f fortranFormat) split(fields [][]byte, line []byte, n int) [][]byte {
	fields = fields[:0]
	var room [48]byte
	for field := range bytes.FieldsSeq(line) {
		if _, ok := normalizeNumber(room[:0], field); !ok || len(field) > f.width {
			fields = fields[:0]
			break
		}
		fields = append(fields, field)
	}
	if len(fields) == n {
		return fields
	}
	for fields = fields[:0]; len(fields) < n && len(line) > 0; {
		width := min(f.width, len(line))
		fields, line = append(fields, bytes.TrimSpace(line[:width])), line[width:]
	}
	return fields
}

// parse reads a field by Fortran's rules for blanks, implied decimals and the scale factor.
func (f fortranFormat) parse(field []byte, single bool) (float64, error) {
	if at := bytes.IndexByte(field, ' '); at > 0 && field[at-1] > '9' {
		field = bytes.ReplaceAll(field, []byte(" "), nil) // old compilers wrote 1.0E 01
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
func (r *Reader) readBlock(what string, f fortranFormat, count int, take func(k int, field []byte) error) error {
	var fields [][]byte
	for k := 0; k < count; {
		line, err := r.nextBoeingLine("the " + what)
		if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		n := min(f.perLine, count-k)
		cutOff := r.text.unended && len(line) < n*f.width && len(line) != n*(f.width-1)
		if fields = f.split(fields, line, n); len(fields) < n || cutOff {
			return invalid(r.text.line, "expected %d %s of width %d, but found %s", n, what, f.width, quote(line))
		}
		for _, field := range fields {
			if err := take(k, field); err != nil {
				if _, overLimit := errors.AsType[*crs.LimitError](err); overLimit {
					return err
				}
				return invalid(r.text.line, "%v", err)
			}
			k++
		}
		r.source.credit(n)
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
