package symbolic

import "github.com/tacho-solver/tacho/crs"

// AsTriangle returns the analysis for matrices that are already known to be Hermitian: one triangle stands for them.
func (a *Analysis) AsTriangle() *Analysis {
	b := *a
	if b.triangle == 0 {
		b.triangle = crs.Upper
	}
	return &b
}
