package matrixmarket

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A lineParser turns a chunk of a Matrix Market body into keys and numbers. It reuses its storage.
type lineParser struct {
	header  Header
	indices int // on a line: 0 in an array, 1 in a vector, else 2
	parts   int // numbers in a value
	single  bool
	powers  *powerTable

	keys         []int
	numbers      []float64
	imaginary    []imaginaryEntry
	lines, count int
	failed       bool
}

func newLineParser[T crs.Scalar](r *Reader) *lineParser {
	p := &lineParser{header: r.header, indices: 2, parts: r.header.Field.numbers(), single: scalar.IsSingle[T](), powers: powersOfTen()}
	if r.header.Format == Array {
		p.indices = 0
	} else if r.vector {
		p.indices = 1
	}
	return p
}

// parse reads a chunk that has room for so many entries, or for any number if room is negative.
// The line of an error counts from the chunk's start.
func (p *lineParser) parse(chunk []byte, room int) *ParseError {
	p.keys, p.numbers, p.lines, p.count, p.failed = p.keys[:0], p.numbers[:0], 0, 0, false
	p.imaginary = p.imaginary[:0]
	padded := chunk[:len(chunk)+8]
	for at := 0; at < len(chunk); {
		p.lines++
		if p.count != room {
			if end := p.scanLine(padded, at); end > 0 {
				at = end
				continue
			}
		}
		line := lineAt(chunk, at)
		at += len(line) + 1
		if line = stripComment(line); len(line) == 0 {
			continue
		}
		var err error
		if p.count == room {
			err = fmt.Errorf("found more entries than the %d that the size line declares; expected the end of the file, not %s",
				p.header.Entries, quote(line))
		} else {
			err = p.parseLine(line)
		}
		if err != nil {
			p.failed = true
			return invalid(p.lines, "%v", err)
		}
	}
	return nil
}

// scanLine takes a valid entry in a usual spelling, and returns the start of the next line. It returns 0, and takes
// nothing, for any other line.
func (p *lineParser) scanLine(text []byte, at int) (end int) {
	index := [2]uint64{1, 1}
	for k := range p.indices {
		at = skipBlanks(text, at)
		n, count := leadingDigits(text, at)
		if at += count; count == 8 {
			more, count := leadingDigits(text, at)
			n, at = n*smallPowers[count]+more, at+count
		}
		if text[at] > ' ' {
			return 0
		}
		index[k&1] = n
	}
	i, j := index[0]-1, index[1]-1
	if p.indices > 0 && (i >= uint64(p.header.Rows) || j >= uint64(p.header.Cols)) {
		return 0
	}
	var value [2]float64
	for k := range p.parts {
		var ok bool
		value[k&1], at, ok = p.powers.scanFloat(text, skipBlanks(text, at))
		if !ok || text[at] > ' ' || p.single && !roundsOnce(value[k&1]) {
			return 0
		}
	}
	if at = skipBlanks(text, at); text[at] != '\n' {
		return 0
	}
	if p.indices > 0 {
		if i == j && (p.header.Symmetry == SkewSymmetric || value[1] != 0) {
			return 0
		}
		p.keys = append(p.keys, newKey(int(i), int(j)))
	}
	p.addValue(value)
	return at + 1
}

// roundsOnce reports whether rounding v to single precision gives what rounding its decimal text would:
// v is no tie, and is well inside the range.
func roundsOnce(v float64) bool {
	return v == 0 || math.Float64bits(v)&(1<<29-1) != 1<<28 && math.Abs(v) > 0x1p-126 && math.Abs(v) < 0x1p127
}

func skipBlanks(text []byte, at int) int {
	for text[at] <= ' ' && isBlank(text[at]) {
		at++
	}
	return at
}

func (p *lineParser) addValue(value [2]float64) {
	p.count++
	for k := range p.parts {
		p.numbers = append(p.numbers, value[k&1])
	}
}

// parseLine takes any valid entry, and explains an invalid one.
func (p *lineParser) parseLine(line []byte) (err error) {
	var room [4][]byte
	fields := room[:0]
	for field := range bytes.FieldsSeq(line) {
		if fields = append(fields, field); len(fields) > len(room) {
			break
		}
	}
	if len(fields) != p.indices+p.parts {
		return fmt.Errorf("expected %s, but found %s", p.layout(), quote(line))
	}
	var index [2]int
	for k, limit := range []int{p.header.Rows, p.header.Cols}[:p.indices] {
		if index[k], err = parseIndex([]string{"row", "column"}[k], fields[k], limit); err != nil {
			return err
		}
	}
	var value [2]float64
	for k, field := range fields[p.indices:] {
		if value[k], err = parseValue(field, p.single); err != nil {
			return err
		}
	}
	if p.indices > 0 {
		if index[0] == index[1] {
			if err = checkSkewDiagonal(p.header, index[0], value); err != nil {
				return err
			}
			p.imaginary = noteImaginary(p.imaginary, p.header, index[0], p.lines, value)
		}
		p.keys = append(p.keys, newKey(index[0], index[1]))
	}
	p.addValue(value)
	return nil
}

func (p *lineParser) layout() string {
	names := []string{"row", "column"}[:p.indices]
	names = append(names, [][]string{nil, {"value"}, {"real part", "imaginary part"}}[p.parts]...)
	if len(names) == 1 {
		return "one " + names[0] + " on each line"
	}
	return fmt.Sprintf("%d fields (%s) with blanks between them", len(names), strings.Join(names, ", "))
}

// parseIndex returns an index that counts from 0.
func parseIndex(name string, field []byte, limit int) (int, error) {
	n, ok := parseWhole(field)
	switch {
	case ok && n == 0:
		return 0, fmt.Errorf("the %s index is 0, but indices start at 1", name)
	case !ok || n < 0 || n > limit:
		return 0, fmt.Errorf("the %s index is %s; expected a whole number from 1 to %d", name, quote(field), limit)
	}
	return n - 1, nil
}

// toValues returns count values made of numbers, in dst or in the storage of numbers.
func toValues[T crs.Scalar](dst []T, numbers []float64, field Field, count int) []T {
	if same, ok := any(numbers).([]T); ok && field.numbers() == 1 {
		return same
	}
	dst = dst[:0]
	for k := range count {
		switch field.numbers() {
		case 0:
			dst = append(dst, 1)
		case 1:
			dst = append(dst, scalar.FromReal[T](numbers[k]))
		default:
			dst = append(dst, scalar.From[T](complex(numbers[2*k], numbers[2*k+1])))
		}
	}
	return dst
}
