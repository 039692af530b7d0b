// Package rewrite symmetrizes, permutes and cuts a matrix on its way from one file to another.
package rewrite

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/describe"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// Steps run in the order of their fields.
type Steps struct {
	// Symmetrize gives (A + A')/2. With a Triangle, or if only one is stored, it mirrors that instead.
	Symmetrize bool
	Perm       string       // the file of a permutation, or ""
	Triangle   crs.Triangle // to keep, or zero
	Offset     int          // its first diagonal

	Files input.Opener
	Warnf func(format string, args ...any)
}

// copies bounds the memory that the steps take, in units of the matrix that was read.
func (s Steps) copies() (n float64) {
	if s.Symmetrize {
		n += 6
	}
	if s.Perm != "" {
		n += 2
	}
	if s.Triangle != 0 {
		n++
	}
	return n
}

// Apply takes the matrix of a file through the steps. It also returns the banner under which to write the result.
func Apply[T crs.Scalar](ctx context.Context, s Steps, in *input.File, m *crs.Matrix[T]) (*crs.Matrix[T], []matrixmarket.Option, error) {
	h, err := in.Header, describe.CheckRoom("the conversion", s.copies(), m)
	if err == nil && s.Symmetrize {
		h.Symmetry = matrixmarket.Hermitian
		m, err = symmetrize(s, m)
	}
	if err == nil && s.Perm != "" {
		var perm []int
		rows, _ := m.Dims()
		if perm, err = s.Files.Permutation(ctx, s.Perm, rows); err != nil {
			return nil, nil, err
		}
		m, err = m.Permute(perm)
	}
	if err != nil {
		return nil, nil, input.Named(in.Name, err)
	}
	if s.Triangle != 0 && !s.Symmetrize {
		m, h.Symmetry, h.Format = m.Triangle(s.Triangle, s.Offset), matrixmarket.General, matrixmarket.Coordinate
	}
	return m, bannerFor(h, m), nil
}

func symmetrize[T crs.Scalar](s Steps, m *crs.Matrix[T]) (*crs.Matrix[T], error) {
	t := s.Triangle
	if lower, upper := describe.Bandwidths(m.Pattern()); t == 0 && (lower == 0) != (upper == 0) {
		if t = crs.Lower; lower == 0 {
			t = crs.Upper
		}
		s.Warnf("only the %v triangle is stored, so it is mirrored and not averaged", t)
	}
	if t != 0 {
		var err error
		if m, err = m.Triangle(t, s.Offset).Hermitian(t); err != nil {
			return nil, err
		}
	}
	return m.Symmetrize(s.Files.Threads) // of a mirrored triangle, this only makes the diagonal real
}

// bannerFor keeps what it can of the input's header.
func bannerFor[T crs.Scalar](h matrixmarket.Header, m *crs.Matrix[T]) []matrixmarket.Option {
	if h.Format == matrixmarket.NumPy {
		h.Format = matrixmarket.Array
	} else if h.Format != matrixmarket.Array {
		h.Format = matrixmarket.Coordinate
	}
	inexact := func(v T) bool { x := scalar.Re(v); return x != math.Trunc(x) || math.Abs(x) > 1<<53 }
	if h.Field == matrixmarket.Integer && slices.ContainsFunc(m.Values(), inexact) {
		h.Field = matrixmarket.Real
	}
	if h.Field == matrixmarket.Pattern && h.Symmetry == matrixmarket.SkewSymmetric {
		h.Field = matrixmarket.Integer
	}
	return []matrixmarket.Option{matrixmarket.WithFormat(h.Format), matrixmarket.WithField(h.Field),
		matrixmarket.WithSymmetry(h.Symmetry), matrixmarket.WithComment(h.Comment)}
}
