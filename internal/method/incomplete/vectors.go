package incomplete

// The vector operations of conjugate gradients. Sums are in double precision, and in two or four parts, which hides
// the latency of an addition.

import (
	"math"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

func dot[R scalar.Real](x, y []R) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0 += float64(x[0]) * float64(y[0])
		s1 += float64(x[1]) * float64(y[1])
		s2 += float64(x[2]) * float64(y[2])
		s3 += float64(x[3]) * float64(y[3])
	}
	for i := range x {
		s0 += float64(x[i]) * float64(y[i])
	}
	return (s0 + s1) + (s2 + s3)
}

// turn sets p = z + beta p.
func turn[R scalar.Real](p, z []R, beta R) {
	z = z[:len(p)]
	for i := range p {
		p[i] = z[i] + beta*p[i]
	}
}

// advance sets x += alpha p and r -= alpha q, leaves a copy of r in q, and returns r'r.
func advance[R scalar.Real](x, r, p, q []R, alpha R) float64 {
	r, p, q = r[:len(x)], p[:len(x)], q[:len(x)]
	var s0, s1 float64
	for i := range x {
		x[i] += alpha * p[i]
		left := r[i] - alpha*q[i]
		r[i], q[i] = left, left
		s0, s1 = s1, s0+float64(left)*float64(left)
	}
	return s0 + s1
}

// scaleByPower multiplies by 2^exponent, in two halves since that may itself overflow.
func scaleByPower[R scalar.Real](x []R, exponent int) {
	half, rest := math.Ldexp(1, exponent/2), math.Ldexp(1, exponent-exponent/2)
	for i := range x {
		x[i] = R(float64(x[i]) * half * rest)
	}
}
