package crs

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// A side tells which terms of a sum store an entry.
type side uint8

const (
	inFirst side = 1 << iota
	inSecond
)

// SetSum sets the receiver to alpha X + beta Y, on the union of their patterns.
func (a *Matrix[T]) SetSum(alpha T, x *Matrix[T], beta T, y *Matrix[T], threads int) error {
	if err := present(a, x, y); err != nil {
		return err
	}
	p, q := x.pattern, y.pattern
	if p.rows != q.rows || p.cols != q.cols {
		return shapeErrorf("a %d x %d matrix cannot be added to a %d x %d one", p.rows, p.cols, q.rows, q.cols)
	}
	threads = threadsFor(threads, p.NNZ()+q.NNZ())
	if !a.plan.serves(summing, p, q) {
		union, sides, err := unite(p, q, threads)
		if err != nil {
			return err
		}
		if err := a.follow(union, &plan[T]{operation: summing, operands: []*Pattern{p, q}, sides: sides}); err != nil {
			return err
		}
	}
	spread(threads, p.rows, sumJob[T]{a, p, q, apartOrSame(a.values, x.values), apartOrSame(a.values, y.values), alpha, beta})
	return nil
}

// unite returns the union of two patterns, which is one of them if it holds the other, and the side of each entry.
// Those of row i start at p.rowStart[i] + q.rowStart[i], which is known before the rows above are merged.
func unite(p, q *Pattern, threads int) (*Pattern, []side, error) {
	if p.Equal(q) {
		return p, nil, nil
	}
	sides, rowStart := memory.Raw[side](p.NNZ()+q.NNZ()), make([]int, p.rows+1)
	spread(threads, p.rows, jobFunc(func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			rowStart[i+1] = mergeSides(sides[p.rowStart[i]+q.rowStart[i]:], p.row(i), q.row(i))
		}
	}))
	total := 0
	for _, length := range rowStart {
		total += length
	}
	switch total {
	case p.NNZ():
		return p, sides, nil
	case q.NNZ():
		return q, sides, nil
	}
	union, err := patternOfLengths(p.cols, rowStart)
	if err != nil {
		return nil, nil, err
	}
	spread(threads, p.rows, jobFunc(func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			mergeColumns(union.row(i), sides[p.rowStart[i]+q.rowStart[i]:], p.row(i), q.row(i))
		}
	}))
	return union, sides, nil
}

func mergeSides(sides []side, x, y []int) (n int) {
	k, l := 0, 0
	for ; k < len(x) && l < len(y); n++ {
		var s side
		if x[k] <= y[l] {
			s = inFirst
		}
		if y[l] <= x[k] {
			s |= inSecond
		}
		sides[n], k, l = s, k+int(s&1), l+int(s>>1)
	}
	for ; k < len(x); k, n = k+1, n+1 {
		sides[n] = inFirst
	}
	for ; l < len(y); l, n = l+1, n+1 {
		sides[n] = inSecond
	}
	return n
}

func mergeColumns(dst []int, sides []side, x, y []int) {
	k, l, n := 0, 0, 0
	for ; k < len(x) && l < len(y); n++ {
		s := sides[n]
		dst[n], k, l = min(x[k], y[l]), k+int(s&1), l+int(s>>1)
	}
	copy(dst[n:], x[k:])
	copy(dst[n:], y[l:])
}

type sumJob[T Scalar] struct {
	dst         *Matrix[T]
	p, q        *Pattern
	x, y        []T
	alpha, beta T
}

func (s sumJob[T]) run(_, lo, hi int) {
	start, sides := s.dst.pattern.rowStart, s.dst.plan.sides
	if sides == nil {
		first, end := start[lo], start[hi]
		combine(s.dst.values[first:end], s.alpha, s.x[first:end], s.beta, s.y[first:end])
		return
	}
	for i := lo; i < hi; i++ {
		k, l := s.p.rowStart[i], s.q.rowStart[i]
		combineSides(s.dst.values[start[i]:start[i+1]], sides[k+l:], s.alpha, s.x[k:], s.beta, s.y[l:])
	}
}

func combine[T Scalar](dst []T, alpha T, x []T, beta T, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	for k := range dst {
		dst[k] = alpha*x[k] + beta*y[k]
	}
}

func combineSides[T Scalar](dst []T, sides []side, alpha T, x []T, beta T, y []T) {
	k, l := 0, 0
	for n, s := range sides[:len(dst)] {
		switch s {
		case inFirst:
			dst[n], k = alpha*x[k], k+1
		case inSecond:
			dst[n], l = beta*y[l], l+1
		default:
			dst[n], k, l = alpha*x[k]+beta*y[l], k+1, l+1
		}
	}
}

// Diagonal returns the square matrix with d on its diagonal. It keeps d.
func Diagonal[T Scalar](d []T) *Matrix[T] {
	n := len(d)
	counting := make([]int, n+1)
	for i := range counting {
		counting[i] = i
	}
	return &Matrix[T]{pattern: &Pattern{n, n, counting, slices.Clip(counting[:n])}, values: d}
}
