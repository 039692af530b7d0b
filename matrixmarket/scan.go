package matrixmarket

// This file is the fast path from decimal text to float64. It takes the usual spellings and declines the rest, which
// go to parseValue. Digits are converted eight at a time in a register. The scaling follows the idea of Eisel and
// Lemire, "Number Parsing at a Gigabyte per Second": multiply by a truncated power of ten, and decline if the
// truncation could change the rounding.
//
// The functions take a chunk with its padding. A newline stops every one of them, so none loads past the padding.

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"sync"
)

const (
	minPower, maxPower = -330, 310
	// maxDigits decimal digits fit in 64 bits.
	maxDigits = 19
)

// A power is 10^q = (mantissa + f) * 2^exponent, with the mantissa's top bit set and 0 <= f < 1.
type power struct {
	mantissa uint64
	exponent int
}

type powerTable [maxPower - minPower + 1]power

var powersOfTen = sync.OnceValue(func() *powerTable {
	var table powerTable
	ten, n := big.NewInt(10), big.NewInt(1)
	var scaled big.Int
	for q := 0; q <= -minPower; q++ {
		length := n.BitLen()
		if q <= maxPower {
			scaled.Rsh(scaled.Lsh(n, 64), uint(length))
			table[q-minPower] = power{scaled.Uint64(), length - 64}
		}
		if q > 0 {
			scaled.Quo(scaled.Lsh(big.NewInt(1), uint(length+63)), n)
			table[-q-minPower] = power{scaled.Uint64(), -length - 63}
		}
		n.Mul(n, ten)
	}
	return &table
})

var smallPowers = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// leadingDigits returns the value and the count of the digits, eight at most, that start text[at:].
func leadingDigits(text []byte, at int) (value uint64, count int) {
	const ones = 0x0101010101010101
	x := binary.LittleEndian.Uint64(text[at:]) ^ '0'*ones
	// A byte is now under 10 if it was a digit. A carry can spoil only the bytes after the first that was not.
	count = bits.TrailingZeros64((x+0x76*ones|x)&(0x80*ones)) >> 3
	x = x << (64 - 8*uint(count)) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return (x * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32, count
}

// scanFloat converts the number that starts at text[at], and returns where it ends.
func (powers *powerTable) scanFloat(text []byte, at int) (v float64, end int, ok bool) {
	var sign uint64
	if text[at] == '-' {
		sign = 1
	}
	at += int(sign)
	var w uint64
	start := at
	for ; isDigit(text[at]); at++ {
		w = 10*w + uint64(text[at]-'0')
	}
	digits, q := at-start, 0
	if text[at] == '.' {
		at++
		fraction := at
		if w == 0 && digits == 1 {
			for digits = 0; text[at] == '0'; {
				at++
			}
		}
		for count := 8; count == 8; {
			var group uint64
			group, count = leadingDigits(text, at)
			w = w*smallPowers[count] + group
			at, digits = at+count, digits+count
		}
		if q = fraction - at; at == start+1 {
			return 0, 0, false
		}
	}
	if at == start || digits > maxDigits {
		return 0, 0, false
	}
	if text[at]|0x20 == 'e' {
		at++
		negative := text[at] == '-'
		if negative || text[at] == '+' {
			at++
		}
		exponent, first := 0, at
		for ; isDigit(text[at]); at++ {
			exponent = 10*exponent + int(text[at]-'0')
		}
		if at == first || at-first > 4 {
			return 0, 0, false
		}
		if negative {
			exponent = -exponent
		}
		q += exponent
	}
	magnitude, ok := powers.scale(w, q)
	return math.Float64frombits(sign<<63 | magnitude), at, ok
}

// scale returns the bits of w * 10^q, rounded to nearest, unless it is near a tie, subnormal or too large.
func (powers *powerTable) scale(w uint64, q int) (magnitude uint64, ok bool) {
	if w == 0 || q < minPower || q > maxPower {
		return 0, w == 0
	}
	p, shift := powers[q-minPower], bits.LeadingZeros64(w)
	// The exact product lies in [high, high+2): the low word and the truncated f each cost under 1.
	high, _ := bits.Mul64(w<<(shift&63), p.mantissa)
	spare := 10 + uint(high>>63)
	half := uint64(1) << (spare - 1)
	if rest := high & (2*half - 1); rest-(half-1) < 2 {
		return 0, false
	}
	biased := p.exponent + 64 - shift + int(spare) + 52 + 1023
	if biased < 1 || biased > 2045 {
		return 0, false
	}
	// The mantissa's leading one, or its carry, adds to the exponent.
	return uint64(biased-1)<<52 + (high>>(spare-1)+1)>>1, true
}
