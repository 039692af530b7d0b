package crs

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Gram computes A D A' or A' D A, with a real diagonal D, for matrices of one pattern. It keeps its result and its
// workspace, so it is not for concurrent use.
//
// Both are M' D M, where M is A' or A. Row i sums, for each entry (j, i) of M, a multiple of row j.
type Gram[T Scalar] struct {
	given, m  *Pattern
	byColumns *Pattern // the transpose of M
	place     []int    // of each entry of that, in M
	triangle  Triangle
	adjoint   []T // the values of M, unless it is A
	result    Matrix[T]
	sums      rowSums[T]
	work      int // the multiplications for both triangles
}

// NewRowGram prepares A D A', whose entries are products of the rows of A.
// The result holds the given triangle, or both for zero, and its whole diagonal. Zero threads means GOMAXPROCS.
func NewRowGram[T Scalar](a *Pattern, t Triangle, threads int) (*Gram[T], error) {
	if a == nil {
		return nil, shapeErrorf("the pattern is nil")
	}
	return newGram(&Gram[T]{given: a, m: a.transpose(threads, nil), byColumns: a, triangle: t, adjoint: make([]T, a.NNZ())}, threads)
}

// NewColumnGram is [NewRowGram] for A' D A.
func NewColumnGram[T Scalar](a *Pattern, t Triangle, threads int) (*Gram[T], error) {
	if a == nil {
		return nil, shapeErrorf("the pattern is nil")
	}
	return newGram(&Gram[T]{given: a, m: a, byColumns: a.transpose(threads, nil), triangle: t}, threads)
}

func newGram[T Scalar](g *Gram[T], threads int) (*Gram[T], error) {
	if g.triangle != 0 && g.triangle != Lower && g.triangle != Upper {
		return nil, shapeErrorf("%v is neither lower nor upper", g.triangle)
	}
	next := slices.Clone(g.m.rowStart)
	g.place = memory.Raw[int](g.m.NNZ())
	for p, j := range g.byColumns.columns {
		g.place[p] = next[j]
		next[j]++
	}
	g.work = multiplications(g.byColumns, g.m)
	p, err := reach{x: g.byColumns, y: g.m, triangle: g.triangle, diagonal: true}.pattern(threadsFor(threads, g.work))
	if err != nil {
		return nil, err
	}
	if err := g.result.adopt(p); err != nil {
		return nil, err
	}
	clear(g.result.values)
	return g, nil
}

// Matrix returns the result, whose values each call of [Gram.Compute] overwrites.
func (g *Gram[T]) Matrix() *Matrix[T] { return &g.result }

// Compute sets the result for a matrix of the pattern, and returns it. A nil d is the identity.
func (g *Gram[T]) Compute(a *Matrix[T], d []float64, threads int) (*Matrix[T], error) {
	if !a.Pattern().Equal(g.given) {
		return nil, shapeErrorf("the matrix does not have the pattern that the product was prepared for")
	}
	if d != nil && len(d) != g.m.rows {
		return nil, shapeErrorf("the diagonal has %d entries, and the product takes %d", len(d), g.m.rows)
	}
	m := a.values
	if g.adjoint != nil {
		spread(threadsFor(threads, len(m)), len(m), adjointJob[T]{g.adjoint, m, g.place})
		m = g.adjoint
	}
	threads = threadsFor(threads, g.work)
	g.sums.reserve(threads)
	spread(threads, g.m.cols, gramJob[T]{g, apart(g.result.values, m), d})
	return &g.result, nil
}

type adjointJob[T Scalar] struct {
	dst, x []T
	place  []int
}

func (j adjointJob[T]) run(_, lo, hi int) {
	isComplex := scalar.IsComplex[T]()
	for p, x := range j.x[lo:hi] {
		if isComplex {
			x = scalar.Conj(x)
		}
		j.dst[j.place[lo+p]] = x
	}
}

type gramJob[T Scalar] struct {
	g *Gram[T]
	m []T
	d []float64
}

func (j gramJob[T]) run(worker, first, end int) {
	g := j.g
	sums, isComplex := g.sums.of(worker, g.m.cols), scalar.IsComplex[T]()
	var parts [64]multipleOf[T]
	for i := first; i < end; i++ {
		for p, last := g.byColumns.rowStart[i], g.byColumns.rowStart[i+1]; p < last; p += len(parts) {
			part := parts[:min(len(parts), last-p)]
			j.listParts(part, p, isComplex)
			scatterParts(sums, part, g.m.columns, j.m)
		}
		if isComplex {
			sums[i] = scalar.FromReal[T](scalar.Re(sums[i]))
		}
		g.result.takeRow(i, sums)
	}
}

// listParts finds what the entries of M's transpose, from p on, add to their row. Apart from the sums, its reads overlap.
func (j gramJob[T]) listParts(parts []multipleOf[T], p int, isComplex bool) {
	g := j.g
	rows, rowStart := g.byColumns.columns[p:][:len(parts)], g.m.rowStart
	for k, place := range g.place[p:][:len(parts)] {
		row := rows[k]
		part := multipleOf[T]{j.m[place], rowStart[row], rowStart[row+1]}
		switch g.triangle {
		case Upper:
			part.first = place
		case Lower:
			part.end = place + 1
		}
		if isComplex {
			part.multiple = scalar.Conj(part.multiple)
		}
		if j.d != nil {
			part.multiple *= scalar.FromReal[T](j.d[row])
		}
		parts[k] = part
	}
}
