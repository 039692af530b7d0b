package matrixmarket

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// parseValue reads any number that a file may hold, correctly rounded to double or single precision.
func parseValue(token []byte, single bool) (float64, error) {
	var room [48]byte
	text, ok := normalizeNumber(room[:0], token)
	if !ok {
		if bytes.IndexByte(token, ',') >= 0 {
			return 0, fmt.Errorf("%s is not a number; expected a point for decimals and blanks between fields", quote(token))
		}
		return 0, fmt.Errorf("%s is not a number; expected one such as -1.5e3", quote(token))
	}
	bits, largest := 64, math.MaxFloat64
	if single {
		bits, largest = 32, math.MaxFloat32
	}
	v, err := strconv.ParseFloat(string(text), bits)
	if err != nil {
		return 0, fmt.Errorf("%s overflows float%d; expected a magnitude of at most %.4g", quote(token), bits, largest)
	}
	return v, nil
}

// normalizeNumber appends a number to dst as strconv spells it. It takes Fortran's exponents, 1D+03 and 1.0-100,
// and refuses what only Go would take, such as hexadecimal.
func normalizeNumber(dst, token []byte) (text []byte, ok bool) {
	rest := trimSign(token)
	if len(rest) > 0 && rest[0] > '9' {
		word := strings.ToLower(string(rest))
		if word == "nan" || strings.HasPrefix(word, "nan(") && strings.HasSuffix(word, ")") {
			return append(dst, "nan"...), true
		}
		return append(dst, token...), word == "inf" || word == "infinity"
	}
	digits := countDigits(rest)
	rest = rest[digits:]
	point := len(rest) > 0 && rest[0] == '.'
	if point {
		fraction := countDigits(rest[1:])
		digits, rest = digits+fraction, rest[1+fraction:]
	}
	dst = append(dst, token[:len(token)-len(rest)]...)
	if digits == 0 || len(rest) == 0 {
		return dst, digits > 0
	}
	if strings.IndexByte("eEdDqQ", rest[0]) >= 0 {
		rest = rest[1:]
	} else if !point {
		return nil, false
	}
	exponent := trimSign(rest)
	return append(append(dst, 'e'), rest...), len(exponent) > 0 && countDigits(exponent) == len(exponent)
}

func trimSign(text []byte) []byte {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

func countDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// parseWhole reads an integer, which may be typed as a real number such as 1.0 or 1.000e+00.
func parseWhole(token []byte) (n int, ok bool) {
	if countDigits(trimSign(token)) == len(trimSign(token)) {
		n, err := strconv.Atoi(string(token))
		return n, err == nil
	}
	v, err := parseValue(token, false)
	if err != nil || v != math.Trunc(v) || math.Abs(v) >= math.MaxInt64 {
		return 0, false
	}
	return int(v), true
}
