package modify

import (
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
)

// A kind does what package scalar does for single values, but cheaply enough for a loop: it has asked once whether T is
// complex, and the size is a constant.
type kind[T crs.Scalar] struct{ isComplex bool }

func (k kind[T]) parts(x T) (re, im float64) {
	switch p := unsafe.Pointer(&x); {
	case unsafe.Sizeof(x) == 4:
		return float64(*(*float32)(p)), 0
	case unsafe.Sizeof(x) == 16:
		return (*[2]float64)(p)[0], (*[2]float64)(p)[1]
	case k.isComplex:
		return float64((*[2]float32)(p)[0]), float64((*[2]float32)(p)[1])
	default:
		return *(*float64)(p), 0
	}
}

func (k kind[T]) from(re, im float64) (x T) {
	switch p := unsafe.Pointer(&x); {
	case unsafe.Sizeof(x) == 4:
		*(*float32)(p) = float32(re)
	case unsafe.Sizeof(x) == 16:
		*(*complex128)(p) = complex(re, im)
	case k.isComplex:
		*(*complex64)(p) = complex(float32(re), float32(im))
	default:
		*(*float64)(p) = re
	}
	return x
}

func (k kind[T]) conj(x T) T {
	re, im := k.parts(x)
	return k.from(re, -im)
}

func (k kind[T]) squared(x T) float64 {
	re, im := k.parts(x)
	return re*re + im*im
}
