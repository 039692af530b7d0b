package matrixmarket

// Fortran formats, such as (16I5), (1P,4E20.12) or (1X,3(D24.16,2X)), as the columns of each field.

import (
	"regexp"
	"strconv"
	"strings"
)

// A fortranField is the columns [start, end) of a line, after the skipped ones [gap, start).
type fortranField struct {
	gap, start, end int
	decimals        int // the digits after the point that a number without one implies
	scale           int // a number without an exponent is 10^scale times its value
}

// A fortranRecord is the fields of one line.
type fortranRecord []fortranField

// A fortranFormat lays out the lines of a block. After the first, Fortran goes back only to the format's last group.
type fortranFormat struct {
	first, later fortranRecord
	blankIsZero  bool // as in a block of values; no index is zero
}

// maxFormatSteps bounds the work on repeats within repeats.
const maxFormatSteps = 100_000

// fortranItem matches a scale factor; or a count, and then a skip, a field, a group or a mode that input ignores.
var fortranItem = regexp.MustCompile(
	`^,?(?:([+-]?\d{1,3})P|(\d{0,4})(?:(X)|(I|F|D|G|E[SN]?)(\d{1,4})(?:\.(\d{1,3}))?(?:E\d)?|(\((?:[^()]|\([^()]*\))*\))|BN|S[PS]?))`)

// parseFortranFormat takes a format with its parentheses.
func parseFortranFormat(text string) (f fortranFormat, ok bool) {
	text = strings.ToUpper(strings.Join(strings.Fields(text), ""))
	var first formatWalk
	again, ok := first.walk(text[1 : len(text)-1])
	later := formatWalk{scale: first.scale}
	if ok {
		_, ok = later.walk(again)
	}
	return fortranFormat{first: first.record, later: later.record}, ok && len(later.record) > 0
}

// A formatWalk follows a format along one line.
type formatWalk struct {
	record             fortranRecord
	gap, column, scale int
	steps              int
}

// walk follows a list of items, and returns the part of it from the last group on, or all of it if there is none.
func (w *formatWalk) walk(items string) (again string, ok bool) {
	for again = items; items != ""; {
		match := fortranItem.FindStringSubmatch(items)
		if match == nil {
			return "", false
		}
		number := func(group int) int {
			n, _ := strconv.Atoi(match[group]) // an absent one is zero
			return n
		}
		for range max(1, number(2)) {
			switch w.steps++; {
			case w.steps > maxFormatSteps:
				return "", false
			case match[1] != "":
				w.scale = number(1)
			case match[3] != "":
				w.column++
			case match[4] != "":
				f := fortranField{gap: w.gap, start: w.column, end: w.column + number(5)}
				if f.start == f.end {
					return "", false
				} else if match[4] != "I" {
					f.decimals, f.scale = number(6), w.scale
				}
				w.record, w.gap, w.column = append(w.record, f), f.end, f.end
			case match[7] != "":
				if _, ok := w.walk(match[7][1 : len(match[7])-1]); !ok {
					return "", false
				}
				again = items
			}
		}
		items = items[len(match[0]):]
	}
	return again, true
}
