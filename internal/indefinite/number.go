package indefinite

import (
	"math"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/scalar"
)

// A number does what package scalar does for single values, without a switch on the type for each.
// The size of a complex number, in tests of pivots, is that of its larger part.
type number[T scalar.Number] struct{ complex, single bool }

func newNumber[T scalar.Number]() number[T] {
	return number[T]{scalar.IsComplex[T](), scalar.IsSingle[T]()}
}

func (n number[T]) re(x T) float64 {
	if unsafe.Sizeof(x) == 4 || n.single {
		return float64(*(*float32)(unsafe.Pointer(&x)))
	}
	return *(*float64)(unsafe.Pointer(&x))
}

func (n number[T]) fromReal(r float64) (x T) {
	if unsafe.Sizeof(x) == 4 || n.single {
		*(*float32)(unsafe.Pointer(&x)) = float32(r)
	} else {
		*(*float64)(unsafe.Pointer(&x)) = r
	}
	return x
}

func (n number[T]) conj(x T) T {
	if n.complex {
		return scalar.Conj(x)
	}
	return x
}

const (
	magnitude32 = 1<<31 - 1
	magnitude64 = 1<<63 - 1
)

// largest returns the greatest size in x, which is NaN if any is. Without their signs, floats order as their bits do.
func (n number[T]) largest(x []T) float64 {
	if n.single {
		var top uint32
		for _, part := range scalar.Parts[float32](x) {
			top = max(top, math.Float32bits(part)&magnitude32)
		}
		return float64(math.Float32frombits(top))
	}
	var top uint64
	for _, part := range scalar.Parts[float64](x) {
		top = max(top, math.Float64bits(part)&magnitude64)
	}
	return math.Float64frombits(top)
}

// find returns the first place in x of a size, or -1.
func (n number[T]) find(x []T, size float64) int {
	for i := range x {
		if n.largest(x[i:i+1]) == size {
			return i
		}
	}
	return -1
}

// within reports whether no size in x exceeds the limit or is NaN. It is the one pass over the whole factor that is
// not a kernel, so it takes eight bytes at a time and has no branch: a magnitude over the limit carries into the sign.
func (n number[T]) within(x []T, limit float64) bool {
	mask, carry := uint64(magnitude64), magnitude64-math.Float64bits(limit)
	if n.single {
		const both = 1<<32 + 1
		mask, carry = magnitude32*both, uint64(magnitude32-math.Float32bits(float32(min(limit, math.MaxFloat32))))*both
	}
	const wordsPerStep = 8
	perStep := wordsPerStep * 8 / int(unsafe.Sizeof(x[0]))
	var even, odd uint64
	for ; len(x) >= perStep; x = x[perStep:] {
		w := (*[wordsPerStep]uint64)(unsafe.Pointer(&x[0]))
		even |= (w[0]&mask + carry) | (w[1]&mask + carry) | (w[2]&mask + carry) | (w[3]&mask + carry)
		odd |= (w[4]&mask + carry) | (w[5]&mask + carry) | (w[6]&mask + carry) | (w[7]&mask + carry)
	}
	return (even|odd)&^mask == 0 && n.largest(x) <= limit
}

func scaleRow[T scalar.Number](dst, src []T, factor T) {
	for j, x := range src[:len(dst)] {
		dst[j] = factor * x
	}
}

// A pair is the Hermitian matrix [a b; conj(b) c].
type pair[T scalar.Number] struct{ a, b, c T }

// multiply sets the rows x and y to p times the rows u and v, which may be the same.
func (n number[T]) multiply(x, y []T, p pair[T], u, v []T) {
	below, y, u, v := n.conj(p.b), y[:len(x)], u[:len(x)], v[:len(x)]
	for j := range x {
		x[j], y[j] = p.a*u[j]+p.b*v[j], below*u[j]+p.c*v[j]
	}
}
