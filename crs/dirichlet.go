package crs

import "slices"

// A Dirichlet fixes some unknowns of A x = b at given values, and keeps the size, pattern and symmetry of A.
// With 1 for the free unknowns and 2 for those fixed at g, the system becomes
//
//	[A11 0; 0 I] x = [b1 - A12 g; g].
//
// [Matrix.SetConstrained] gives that matrix, and [Matrix.Lift] that right-hand side. It is immutable, and safe to share.
type Dirichlet struct {
	pattern   *Pattern
	fixed     []int
	diagonal  []int      // the entry of each fixed unknown
	couplings []coupling // the entries of A12, by rows
}

// A coupling is an entry in a free row, whose column is fixed[which].
type coupling struct{ entry, row, which int }

// NewDirichlet prepares to fix the given unknowns, in matrices of a square pattern that stores their diagonal entries.
// An unknown that is listed twice, such as the corner of two edges, takes its last value.
func NewDirichlet(p *Pattern, fixed []int) (*Dirichlet, error) {
	if p == nil {
		return nil, shapeErrorf("the pattern is nil")
	}
	if p.rows != p.cols {
		return nil, &NotSquareError{Rows: p.rows, Cols: p.cols}
	}
	if err := checkIndices("fixed unknowns", fixed, p.rows); err != nil {
		return nil, err
	}
	d := &Dirichlet{pattern: p, fixed: slices.Clone(fixed), diagonal: make([]int, len(fixed))}
	place := make([]int, p.rows) // in fixed, from 1
	for k, i := range fixed {
		if place[i], d.diagonal[k] = k+1, p.find(i, i); d.diagonal[k] < 0 {
			return nil, shapeErrorf("unknown %d cannot be fixed: its diagonal entry is not stored", i+1)
		}
	}
	for i := range p.rows {
		if place[i] > 0 {
			continue
		}
		for k, j := range p.row(i) {
			if place[j] > 0 {
				d.couplings = append(d.couplings, coupling{p.rowStart[i] + k, i, place[j] - 1})
			}
		}
	}
	return d, nil
}

func (d *Dirichlet) check(p *Pattern) error {
	if d == nil || p == nil || !p.Equal(d.pattern) {
		return shapeErrorf("the matrix does not have the pattern that the conditions were prepared for")
	}
	return nil
}

// SetConstrained sets the receiver to X, with the identity's rows and columns for the fixed unknowns.
func (a *Matrix[T]) SetConstrained(x *Matrix[T], d *Dirichlet, threads int) error {
	if err := d.check(x.Pattern()); err != nil {
		return err
	}
	if a != x {
		if err := a.SetScaled(nil, x, nil, threads); err != nil {
			return err
		}
	}
	for _, c := range d.couplings {
		a.values[c.entry] = 0
	}
	for k, i := range d.fixed {
		clear(a.values[d.pattern.rowStart[i]:d.pattern.rowStart[i+1]])
		a.values[d.diagonal[k]] = 1
	}
	return nil
}

// Lift turns b into the right-hand side whose solution has the value g[k] at the k-th fixed unknown.
// The receiver is the whole matrix, not one triangle, as it was before [Matrix.SetConstrained].
func (a *Matrix[T]) Lift(b []T, d *Dirichlet, g []T) error {
	if err := d.check(a.Pattern()); err != nil {
		return err
	}
	if len(b) != a.pattern.rows {
		return shapeErrorf("the right-hand side has %d entries, and the matrix has %d rows", len(b), a.pattern.rows)
	}
	if len(g) != len(d.fixed) {
		return shapeErrorf("%d values were given for %d fixed unknowns", len(g), len(d.fixed))
	}
	g = apart(b, g)
	for _, c := range d.couplings {
		b[c.row] -= a.values[c.entry] * g[c.which]
	}
	for k, i := range d.fixed {
		b[i] = g[k]
	}
	return nil
}
