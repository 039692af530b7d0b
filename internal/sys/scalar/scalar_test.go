package scalar_test

import (
	"testing"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Size and alignment tell the types apart, and float64 and complex64 share the size.
func TestEachTypeIsReadAndWrittenAsItself(t *testing.T) {
	checkType[float32](t, 0.1, complex(float64(float32(0.1)), 0), true)
	checkType[float64](t, 0.1, 0.1, false)
	checkType[complex64](t, 0.1-3i, complex(float64(float32(0.1)), -3), true)
	checkType[complex128](t, 0.1-3i, 0.1-3i, false)
}

func checkType[T scalar.Number](t *testing.T, x T, wide complex128, single bool) {
	t.Helper()
	if scalar.IsComplex[T]() != (imag(wide) != 0) || scalar.IsSingle[T]() != single {
		t.Errorf("%T: complex is %t, and single %t", x, scalar.IsComplex[T](), scalar.IsSingle[T]())
	}
	if got := scalar.Complex(x); got != wide {
		t.Errorf("%T: %v widens to %v", x, x, got)
	}
	if got := scalar.From[T](0.1 - 3i); got != x {
		t.Errorf("%T: 0.1-3i rounds to %v", x, got)
	}
}
