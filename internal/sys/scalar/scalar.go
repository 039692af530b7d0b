// Package scalar holds what generic code needs to know about the four number types.
//
// The functions on single values branch on the type's size and alignment, which the compiler knows; a switch on the type
// would wait for the run. Loops that matter most work on whole slices, through [Parts].
package scalar

import (
	"math"
	"math/cmplx"
	"unsafe"
)

// Number is a type that tacho computes in.
type Number interface {
	float32 | float64 | complex64 | complex128
}

// Real is a real [Number].
type Real interface{ float32 | float64 }

// Size returns the bytes that one T takes.
func Size[T Number]() int {
	var x T
	return int(unsafe.Sizeof(x))
}

// IsComplex reports whether T has an imaginary part.
func IsComplex[T Number]() bool {
	var x T
	if unsafe.Alignof(0.) < 8 { // as on 32-bit systems, so it is that of complex64
		_, single := any(x).(complex64)
		return single || unsafe.Sizeof(x) == 16
	}
	return unsafe.Sizeof(x) > unsafe.Alignof(x)
}

// IsSingle reports whether T is made of float32.
func IsSingle[T Number]() bool {
	return Size[T]() == 4 || Size[T]() == 8 && IsComplex[T]()
}

// Roundoff returns the unit roundoff of T: half the distance from 1 to the next number.
func Roundoff[T Number]() float64 {
	if IsSingle[T]() {
		return 0x1p-24
	}
	return 0x1p-53
}

// Complex widens x.
func Complex[T Number](x T) complex128 {
	switch p := unsafe.Pointer(&x); {
	case unsafe.Sizeof(x) == 4:
		return complex(float64(*(*float32)(p)), 0)
	case unsafe.Sizeof(x) == 16:
		return *(*complex128)(p)
	case IsComplex[T]():
		return complex128(*(*complex64)(p))
	default:
		return complex(*(*float64)(p), 0)
	}
}

// From rounds z to T. A real T drops the imaginary part.
func From[T Number](z complex128) (x T) {
	switch p := unsafe.Pointer(&x); {
	case unsafe.Sizeof(x) == 4:
		*(*float32)(p) = float32(real(z))
	case unsafe.Sizeof(x) == 16:
		*(*complex128)(p) = z
	case IsComplex[T]():
		*(*complex64)(p) = complex64(z)
	default:
		*(*float64)(p) = real(z)
	}
	return x
}

// FromReal rounds r to T.
func FromReal[T Number](r float64) T { return From[T](complex(r, 0)) }

// Re returns the real part of x.
func Re[T Number](x T) float64 { return real(Complex(x)) }

// Conj returns the complex conjugate of x.
func Conj[T Number](x T) T {
	if !IsComplex[T]() {
		return x
	}
	return From[T](cmplx.Conj(Complex(x)))
}

// Abs returns the modulus of x.
func Abs[T Number](x T) float64 {
	if !IsComplex[T]() {
		return math.Abs(Re(x))
	}
	return cmplx.Abs(Complex(x))
}

// IsFinite reports whether x is neither infinite nor NaN.
func IsFinite[T Number](x T) bool { return x*0 == 0 }

// Parts views x as real numbers, two for each complex one. R must be the precision of T.
func Parts[R Real, T Number](x []T) []R {
	return unsafe.Slice((*R)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*Size[T]()/Size[R]())
}

// Conjugate conjugates x in place.
func Conjugate[T Number](x []T) {
	switch {
	case !IsComplex[T]():
	case IsSingle[T]():
		negateOdd(Parts[float32](x))
	default:
		negateOdd(Parts[float64](x))
	}
}

func negateOdd[R Real](x []R) {
	for i := 1; i < len(x); i += 2 {
		x[i] = -x[i]
	}
}

// Taxicab returns |Re x| + |Im x|, which is within a factor of sqrt 2 of the modulus. It is cheap enough for a loop.
// The caller passes [IsComplex].
func Taxicab[T Number](x T, isComplex bool) float64 {
	switch p := unsafe.Pointer(&x); {
	case unsafe.Sizeof(x) == 4:
		return math.Abs(float64(*(*float32)(p)))
	case unsafe.Sizeof(x) == 16:
		return math.Abs((*[2]float64)(p)[0]) + math.Abs((*[2]float64)(p)[1])
	case isComplex:
		return math.Abs(float64((*[2]float32)(p)[0])) + math.Abs(float64((*[2]float32)(p)[1]))
	default:
		return math.Abs(*(*float64)(p))
	}
}
