package refine

import (
	"math"

	"github.com/tacho-solver/tacho/internal/scalar"
)

// LogDet returns the logarithm of the determinant of U'U, given 1 / U(k, k) for each k, without overflow.
func LogDet[T scalar.Number](reciprocals []T) float64 {
	mantissa, exponent := 1.0, 0
	for _, r := range reciprocals {
		var e int
		mantissa, e = math.Frexp(mantissa / scalar.Re(r))
		exponent += e
	}
	return 2 * (math.Log(2*mantissa) + float64(exponent-1)*math.Ln2)
}

// A Pivot converts to a cholesky.Pivot.
type Pivot struct {
	Row          int
	Value, Ratio float64
	Tiny         bool
}

// SmallestPivot returns the pivot of the least ratio to its diagonal entry, given 1 / U(k, k) for each row perm[k].
func (s System[T]) SmallestPivot(perm []int32, reciprocals []T) Pivot {
	least := Pivot{Row: -1, Ratio: 1}
	for k, r := range reciprocals {
		i, value := int(perm[k]), 1/scalar.Re(r)/scalar.Re(r)
		if ratio := value / scalar.Re(s.Matrix.At(i, i)); ratio < least.Ratio || k == 0 {
			least = Pivot{Row: i, Value: value, Ratio: ratio}
		}
	}
	least.Tiny = least.Ratio < TinyRatio[T](len(perm))
	return least
}

// TinyRatio is the rounding error that a pivot can have gathered: it is a sum over up to n rows.
func TinyRatio[T scalar.Number](n int) float64 {
	return min(float64(8*n+100)*scalar.Roundoff[T](), math.Sqrt(scalar.Roundoff[T]()))
}
