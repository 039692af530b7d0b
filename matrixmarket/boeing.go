package matrixmarket

// A Harwell-Boeing or Rutherford-Boeing file is a header of four or five lines, then three blocks of fixed-width
// fields: where each column starts, the row of each entry, and the values. What follows them is ignored.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

type boeingLayout struct {
	starts, rows, values fortranFormat
	rightHandLines       int
	blankLine            int // the last that was read as zeros
}

// maxFormatsBytes is generous for a line that has 72 columns.
const maxFormatsBytes = 512

var (
	boeingType    = regexp.MustCompile(`(?i)^\s*[rcipq][suhzr][ae]\s+\d`)
	boeingFormats = regexp.MustCompile(`\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)`)
)

func isBoeing(head []byte) bool {
	lines := bytes.SplitN(head, []byte("\n"), 5)
	return len(lines) >= 4 && bannerWords(bytes.TrimSpace(lines[0])) == nil && boeingType.Match(lines[2])
}

func (r *Reader) readBoeingHeader() error {
	var lines [4]string
	for k := range lines {
		line, err := r.nextBoeingLine("the header")
		if err != nil {
			return err
		}
		lines[k] = string(line)
	}
	fields, h := strings.Fields(strings.ToLower(lines[2])), &r.header
	if fields[0][2] == 'e' {
		return invalid(3, "the type %q is a list of finite elements; expected an assembled matrix, whose type ends in A", fields[0])
	}
	h.Format, h.Comment = HarwellBoeing, strings.Join(strings.Fields(lines[0]), " ")
	h.Field = map[byte]Field{'r': Real, 'c': Complex, 'i': Integer, 'p': Pattern, 'q': Pattern}[fields[0][0]]
	h.Symmetry = map[byte]Symmetry{'s': Symmetric, 'h': Hermitian, 'z': SkewSymmetric, 'u': General, 'r': General}[fields[0][1]]
	for k, target := range []*int{&h.Rows, &h.Cols, &h.Entries} {
		ok := k+1 < len(fields)
		if ok {
			*target, ok = parseWhole([]byte(fields[k+1]))
		}
		if !ok || *target < 0 {
			return invalid(3, "expected the type and the numbers of rows, columns and entries, but found %s", quote([]byte(lines[2])))
		}
	}
	if err := cmp.Or(checkSquare(*h, 3), r.parseBoeingFormats(lines[3])); err != nil {
		return err
	}
	// Right-hand sides have a header line of their own.
	if r.boeing.rightHandLines = rightHandLines(lines[1]); r.boeing.rightHandLines != 0 {
		_, err := r.nextBoeingLine("the header")
		return err
	}
	return nil
}

// rightHandLines returns the fifth count of the second line. Its columns tell it where an earlier one is blank.
func rightHandLines(line string) int {
	const start, end = 4 * 14, 5 * 14
	var fifth string
	if counts := strings.Fields(line); len(counts) > 4 {
		fifth = counts[4]
	} else if len(line) >= end {
		fifth = strings.TrimSpace(line[start:end])
	}
	n, _ := parseWhole([]byte(fifth)) // a blank one is zero
	return n
}

func (r *Reader) parseBoeingFormats(line string) error {
	r.boeing = &boeingLayout{}
	targets := []*fortranFormat{&r.boeing.starts, &r.boeing.rows, &r.boeing.values}
	if r.header.Field == Pattern {
		targets = targets[:2]
	}
	formats := boeingFormats.FindAllString(line, len(targets))
	if len(formats) < len(targets) || len(strings.TrimSpace(line)) > maxFormatsBytes {
		return invalid(4, "expected %d Fortran formats such as (16I5) and (4E20.12), but found %s", len(targets), quote([]byte(line)))
	}
	for k, target := range targets {
		var ok bool
		if *target, ok = parseFortranFormat(formats[k]); !ok {
			return invalid(4, "the format %s is not supported; expected I, F, E, D or G fields, with any X and P, such as (16I5) or (1X,1P,4E20.12)", quote([]byte(formats[k])))
		}
	}
	r.boeing.values.blankIsZero = true
	return nil
}

func readBoeingBody[T crs.Scalar](r *Reader, e *entries[T]) error {
	h := r.header
	starts, err := r.readColumnStarts()
	if err != nil {
		return err
	}
	column := 0
	err = r.readBlock("row indices", r.boeing.rows, h.Entries, func(k int, field []byte, _ fortranField) error {
		i, err := parseIndex("row", field, h.Rows)
		if err != nil {
			return err
		}
		for starts[column+1] <= k {
			column++
		}
		if _, err := e.reserve(1); err != nil {
			return err
		}
		e.keys[k], e.values[k] = newKey(i, column), 1
		if i == column && h.Field == Pattern {
			err = checkSkewDiagonal(h, i, [2]float64{})
		}
		return err
	})
	if err != nil {
		return err
	}
	parts := h.Field.numbers()
	var value [2]float64
	err = r.readBlock("values", r.boeing.values, parts*h.Entries, func(k int, field []byte, as fortranField) (err error) {
		if value[k%parts], err = as.parse(field, scalar.IsSingle[T]()); err != nil || k%parts < parts-1 {
			return err
		}
		if key := e.keys[k/parts]; rowOf(key) == colOf(key) {
			err = checkSkewDiagonal(h, rowOf(key), value)
			e.imaginary = noteImaginary(e.imaginary, h, rowOf(key), r.text.line, value)
		}
		e.values[k/parts] = scalar.From[T](complex(value[0], value[1]))
		return err
	})
	if err != nil {
		return err
	}
	e.keys, e.values = e.orient(e.keys, e.values)
	e.length = len(e.keys)
	return r.checkBlankLine()
}

// checkBlankLine refuses a file with a line too many, if a blank one was read as zeros: that may have been a stray.
func (r *Reader) checkBlankLine() error {
	for left := r.boeing.rightHandLines; r.boeing.blankLine > 0; {
		line, err := r.text.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) > 0 {
			if left--; left < 0 {
				return invalid(r.boeing.blankLine, "a blank line stands for zeros, but then line %d is left over; delete one of them", r.text.line)
			}
		}
	}
	return nil
}

func (r *Reader) readColumnStarts() (starts []int, err error) {
	h := r.header
	err = r.readBlock("column starts", r.boeing.starts, h.Cols+1, func(k int, field []byte, _ fortranField) (err error) {
		least, most := 0, h.Entries
		if k > 0 {
			least = starts[k-1]
		} else {
			most = 0
		}
		if k == h.Cols {
			least = h.Entries
		}
		start, ok := parseWhole(field)
		if !ok || start <= least || start-1 > most {
			return fmt.Errorf("column start %d is %s; expected starts that ascend from 1 to one past the %d entries", k+1, quote(field), h.Entries)
		}
		if starts, err = grow(starts, 1); err == nil {
			starts = append(starts, start-1)
		}
		return err
	})
	return starts, err
}
