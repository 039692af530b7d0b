package frontal

import "math"

// A Fate is what becomes of a pivot that should have a sign.
type Fate uint8

// The fates. A wrong pivot is made huge, which takes its row out of the rest.
const (
	Kept Fate = iota
	Replaced
	Wrong
)

// SignedPivot returns the pivot of a row of a quasi-definite matrix, given its scale and what is left of its diagonal entry.
func (o *Options) SignedPivot(row int32, scale, d float64) (float64, Fate) {
	switch sign, shift := float64(o.Signs[row]), o.Regularization*scale*scale; {
	case sign*d > max(shift/2, o.Floor) || math.IsNaN(d):
		return d, Kept
	case o.Floor > 0:
		return sign / Negligible, Replaced
	case shift > 0:
		return sign * shift, Replaced
	default:
		return sign / Negligible, Wrong
	}
}
