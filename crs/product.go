// The product of sparse matrices, by rows (Gustavson, 1978): row i of X Y sums a multiple of row j of Y for each entry
// (i, j) of X.

package crs

import "github.com/tacho-solver/tacho/internal/sys/scalar"

// SetProduct sets the receiver to X Y. Its pattern has every position that a pair of entries reaches.
func (a *Matrix[T]) SetProduct(x, y *Matrix[T], threads int) error {
	if err := present(a, x, y); err != nil {
		return err
	}
	p, q := x.pattern, y.pattern
	if p.cols != q.rows {
		return shapeErrorf("a %d x %d matrix cannot multiply a %d x %d one", p.rows, p.cols, q.rows, q.cols)
	}
	if !a.plan.serves(multiplying, p, q) {
		if err := fits("a row of the product", float64(q.cols), scalar.Size[T]()); err != nil {
			return err
		}
		work := multiplications(p, q)
		product, err := reach{x: p, y: q}.pattern(threadsFor(threads, work))
		if err != nil {
			return err
		}
		if err := a.follow(product, &plan[T]{operation: multiplying, operands: []*Pattern{p, q}, work: work}); err != nil {
			return err
		}
	}
	threads = threadsFor(threads, a.plan.work)
	a.plan.sums.reserve(threads)
	spread(threads, p.rows, productJob[T]{a, p, q, apart(a.values, x.values), apart(a.values, y.values)})
	return nil
}

func multiplications(x, y *Pattern) (count int) {
	for _, j := range x.columns {
		count += y.rowStart[j+1] - y.rowStart[j]
	}
	return count
}

type productJob[T Scalar] struct {
	dst  *Matrix[T]
	p, q *Pattern
	x, y []T
}

func (m productJob[T]) run(worker, lo, hi int) {
	sums := m.dst.plan.sums.of(worker, m.q.cols)
	for i := lo; i < hi; i++ {
		scatterRows(sums, m.p.row(i), m.x[m.p.rowStart[i]:], m.q.rowStart, m.q.columns, m.y)
		m.dst.takeRow(i, sums)
	}
}

// rowSums has a dense row for each thread, which is zero between uses.
type rowSums[T Scalar] [][]T

func (s *rowSums[T]) reserve(threads int) {
	for len(*s) < threads {
		*s = append(*s, nil)
	}
}

func (s rowSums[T]) of(worker, cols int) []T {
	if s[worker] == nil {
		s[worker] = make([]T, cols)
	}
	return s[worker]
}
