package frontal

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Number does what package scalar does for single values, without a switch on the type for each.
// The size of a complex number, in tests of pivots, is that of its larger part.
type Number[T scalar.Number] struct {
	Complex, Single bool
	// Unconjugated says that a complex entry equals its mirror image, and so that the diagonal is complex too.
	Unconjugated bool
}

// NewNumber returns that of a Hermitian matrix.
func NewNumber[T scalar.Number]() Number[T] {
	return Number[T]{Complex: scalar.IsComplex[T](), Single: scalar.IsSingle[T]()}
}

// Re returns the real part.
func (n Number[T]) Re(x T) float64 {
	if unsafe.Sizeof(x) == 4 || n.Single {
		return float64(*(*float32)(unsafe.Pointer(&x)))
	}
	return *(*float64)(unsafe.Pointer(&x))
}

// FromReal converts a real number.
func (n Number[T]) FromReal(r float64) (x T) {
	if unsafe.Sizeof(x) == 4 || n.Single {
		*(*float32)(unsafe.Pointer(&x)) = float32(r)
	} else {
		*(*float64)(unsafe.Pointer(&x)) = r
	}
	return x
}

// mirror returns the entry across the diagonal from x.
func (n Number[T]) mirror(x T) T {
	if n.Complex && !n.Unconjugated {
		return scalar.Conj(x)
	}
	return x
}

// OnDiagonal returns what counts of a diagonal entry, and the modulus of that.
func (n Number[T]) OnDiagonal(x T) (d T, modulus float64) {
	if n.Unconjugated {
		return x, scalar.Abs(x)
	}
	r := n.Re(x)
	return n.FromReal(r), math.Abs(r)
}

// invert takes a result of OnDiagonal.
func (n Number[T]) invert(d T) T {
	if n.Unconjugated {
		return 1 / d
	}
	return n.FromReal(1 / n.Re(d))
}

// FractionBits is the number of them under the exponent.
func (n Number[T]) FractionBits() uint { return uint(bits.TrailingZeros64(n.ToBits(1))) & 63 }

const (
	magnitude32 = 1<<31 - 1
	magnitude64 = 1<<63 - 1
)

// Bits returns the size of x as the bits of a float of its precision. Without their signs, floats order as their bits do,
// with NaN last.
func (n Number[T]) Bits(x T) uint64 {
	switch p := unsafe.Pointer(&x); {
	case unsafe.Sizeof(x) == 4:
		return uint64(*(*uint32)(p) & magnitude32)
	case unsafe.Sizeof(x) == 16:
		return max(*(*uint64)(p)&magnitude64, *(*uint64)(unsafe.Add(p, 8))&magnitude64)
	case n.Single:
		return max(*(*uint64)(p)&magnitude32, *(*uint64)(p)>>32&magnitude32)
	default:
		return *(*uint64)(p) & magnitude64
	}
}

// FromBits undoes Bits.
func (n Number[T]) FromBits(bits uint64) float64 {
	if n.Single {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// ToBits returns the bits of a limit, which no infinity meets.
func (n Number[T]) ToBits(limit float64) uint64 {
	if n.Single {
		return uint64(math.Float32bits(float32(min(limit, math.MaxFloat32))))
	}
	return math.Float64bits(min(limit, math.MaxFloat64))
}

func (n Number[T]) topBits(x []T) (top uint64) {
	for _, x := range x {
		top = max(top, n.Bits(x))
	}
	return top
}

// Largest returns the greatest size in x, which is NaN if any is.
func (n Number[T]) Largest(x []T) float64 { return n.FromBits(n.topBits(x)) }

// find returns the first place in x of a size, or -1.
func (n Number[T]) find(x []T, size float64) int {
	return slices.IndexFunc(x, func(x T) bool { return n.FromBits(n.Bits(x)) == size })
}

// Within reports whether no size in x exceeds the limit or is NaN.
func (n Number[T]) Within(x []T, limit float64) bool { return n.topBits(x) <= n.ToBits(limit) }
