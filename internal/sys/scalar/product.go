package scalar

import (
	"math"
	"math/cmplx"
)

// A Product is one of many factors, which neither overflows nor underflows. The zero value is 1.
type Product struct {
	reciprocal complex128 // times 2^exponent; zero stands for 1
	exponent   int
}

// Divide takes a finite number that is not zero.
func (p *Product) Divide(z complex128) {
	if p.reciprocal == 0 {
		p.reciprocal = 1
	}
	p.reciprocal = p.normalize(p.reciprocal * p.normalize(z))
}

// normalize moves to the exponent what a number has beyond a safe range.
func (p *Product) normalize(z complex128) complex128 {
	if square := real(z)*real(z) + imag(z)*imag(z); square > 0x1p-800 && square < 0x1p800 {
		return z
	}
	return p.rescale(z)
}

func (p *Product) rescale(z complex128) complex128 {
	_, e := math.Frexp(max(math.Abs(real(z)), math.Abs(imag(z))))
	p.exponent += e
	return complex(math.Ldexp(real(z), -e), math.Ldexp(imag(z), -e))
}

// Polar returns the natural logarithm of the modulus, and a positive multiple of the product.
func (p *Product) Polar() (log float64, direction complex128) {
	if p.reciprocal == 0 {
		return 0, 1
	}
	fraction, e := math.Frexp(cmplx.Abs(p.reciprocal))
	return 0 - math.Log(2*fraction) - float64(p.exponent+e-1)*math.Ln2, cmplx.Conj(p.reciprocal)
}
