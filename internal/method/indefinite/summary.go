package indefinite

import (
	"math"
	"math/cmplx"

	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Summary is what the pivots tell of a matrix. It leaves out those that are zero.
type Summary struct {
	Positive, Negative int     // eigenvalues, by Sylvester's law of inertia
	Pairs              int     // 2 x 2 pivots
	LogDet, Phase      float64 // only a complex symmetric matrix has a phase, and it has no inertia

	// Least is the eigenvalue of D of the least modulus, and LeastPivot its pivot, or -1 for an empty matrix.
	Least      float64
	LeastPivot int
}

func summarize[T scalar.Number](f *supernodal.Solver[T]) Summary {
	if !f.Unconjugated {
		return Summarize(f.Diagonal)
	}
	d, s, largest, exponent := f.Diagonal, Summary{Least: 1, LeastPivot: -1}, 0.0, 0
	var determinant scalar.Product
	for k := 0; k < len(d.Inverse); k++ {
		first, inverse := k, scalar.Complex(d.Inverse[k])
		norm := cmplx.Abs(inverse)
		if b := scalar.Complex(d.Coupling[k]); b != 0 {
			c := scalar.Complex(d.Inverse[k+1])
			determinant.Divide(b)
			inverse, norm = inverse/b*c-b, max(norm, cmplx.Abs(c))+cmplx.Abs(b)
			s.Pairs, k = s.Pairs+1, k+1
		}
		if norm > largest {
			largest, s.Least, s.LeastPivot = norm, 1/norm, first
		}
		if inverse != 0 {
			determinant.Divide(inverse)
		}
	}
	for _, scale := range d.Scale {
		exponent += math.Ilogb(scalar.Re(scale))
	}
	logDet, direction := determinant.Polar()
	s.LogDet, s.Phase = logDet-2*float64(exponent)*math.Ln2, cmplx.Phase(direction+0)
	return s
}

// Summarize reads the diagonal of a Hermitian matrix's factor.
func Summarize[T scalar.Number](d *supernodal.Diagonal[T]) Summary {
	s, n := Summary{Least: 1, LeastPivot: -1}, frontal.NewNumber[T]()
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
		exponent += e - 2*math.Ilogb(n.Re(d.Scale[k]))
	}
	for k := 0; k < len(d.Inverse); k++ {
		a := n.Re(d.Inverse[k])
		if d.Coupling[k] == 0 {
			add(k, a)
			continue
		}
		// The smaller eigenvalue comes from the determinant, which the test of the pivot kept free of cancellation.
		b, c := scalar.Abs(d.Coupling[k]), n.Re(d.Inverse[k+1])
		larger := (a+c)/2 + math.Copysign(math.Hypot((a-c)/2, b), a+c)
		add(k, larger)
		add(k+1, a/larger*c-b/larger*b)
		s.Pairs, k = s.Pairs+1, k+1
	}
	s.LogDet = math.Log(2*mantissa) + float64(exponent-1)*math.Ln2
	return s
}
