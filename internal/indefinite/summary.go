package indefinite

import (
	"math"

	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
)

// A Summary is what the pivots tell of a matrix. It leaves out those that are zero.
type Summary struct {
	Positive, Negative int // eigenvalues, by Sylvester's law of inertia
	Pairs              int // 2 x 2 pivots
	LogDet             float64

	// Least is the eigenvalue of D of the least modulus, and LeastPivot its pivot, or -1 for an empty matrix.
	Least      float64
	LeastPivot int
}

// Summarize reads a diagonal.
func Summarize[T scalar.Number](d *supernodal.Diagonal[T]) Summary {
	s, n := Summary{Least: 1, LeastPivot: -1}, newNumber[T]()
	mantissa, exponent := 1.0, 0
	add := func(k int, inverse float64) {
		switch {
		case inverse > 0:
			s.Positive++
		case inverse < 0:
			s.Negative++
		default:
			return
		}
		if s.LeastPivot < 0 || math.Abs(inverse*s.Least) > 1 {
			s.Least, s.LeastPivot = 1/inverse, k
		}
		var e int
		mantissa, e = math.Frexp(mantissa / math.Abs(inverse))
		exponent += e - 2*math.Ilogb(n.re(d.Scale[k]))
	}
	for k := 0; k < len(d.Inverse); k++ {
		a := n.re(d.Inverse[k])
		if d.Coupling[k] == 0 {
			add(k, a)
			continue
		}
		// The smaller eigenvalue comes from the determinant, which the test of the pivot kept free of cancellation.
		b, c := scalar.Abs(d.Coupling[k]), n.re(d.Inverse[k+1])
		larger := (a+c)/2 + math.Copysign(math.Hypot((a-c)/2, b), a+c)
		add(k, larger)
		add(k+1, a/larger*c-b/larger*b)
		s.Pairs, k = s.Pairs+1, k+1
	}
	s.LogDet = math.Log(2*mantissa) + float64(exponent-1)*math.Ln2
	return s
}
