package refine

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Whether a singular matrix can give a right-hand side. Each body of the matrix is asked apart, so that a large load on
// one hides nothing on another. Bodies are joined only by entries that are negligible once equilibrated, such as those of a
// row with a penalty; what these carry counts as load.

const (
	// Between these shares of b, a residual is put down to b only if x is nearly a null vector.
	consistent, inconsistent = 1e-7, 0.1
	negligibleCoupling       = 1e-8
)

// CheckRange returns a [*factor.InconsistentError] if a solution with a singular matrix has had to grow without meaning to meet its b.
// One that was kept from growing is given a tolerance, for the share of b that it leaves.
func (c Checker[T]) CheckRange(x, b crs.Dense[T], tolerance float64) error {
	g := c.gauge(1)
	defer g.Space.release()
	g.d, g.columns = c.Scales()
	sets := graph.NewSets(len(g.d))
	if err := c.Each(Bodies, 1, func(p Piece[T]) { p.joinBodies(sets, g.d, g.columns) }); err != nil {
		return err
	}
	body := sets.Leaders()
	first, members := graph.GroupInto(nil, nil, body, len(body))
	for column := range b.Cols {
		x, load := vectors.Clone(vectors.Columns(x, column, column+1)), vectors.Clone(vectors.Columns(b, column, column+1))
		g.measure(x, load)
		if err := c.Each(Couplings, 1, func(p Piece[T]) { p.deductCouplings(load.Data, x.Data, body) }); err != nil {
			return err
		}
		for k, end := range first[1:] {
			e, u := g.weigh(x, load, members[first[k]:end]), scalar.Roundoff[T]()
			left := max(e.residual, e.condition*u)
			outside := (left > inconsistent || left > max(consistent, 1e3*u) && (isNull[T](e) || !c.Hermitian)) && end-first[k] > 1
			if tolerance > 0 {
				outside = e.residual > max(tolerance, Target*u*e.condition)
			}
			if outside {
				return &factor.InconsistentError{Column: column, Residual: left}
			}
		}
	}
	return nil
}

// joinBodies takes the scales of the rows and of the columns.
func (p Piece[T]) joinBodies(sets graph.Sets, rows, columns []float64) {
	rows, columns = message.Lend(p.Rows, rows, 1), message.Lend(p.Cols, columns, 1)
	p.JoinColumns(sets, func(own graph.Sets) {
		p.join(own, func(i, j int, a T) bool { return scalar.Abs(a)*rows[i]*columns[j] >= negligibleCoupling })
	})
}

// deductCouplings takes off the load what the entries between bodies carry.
func (p Piece[T]) deductCouplings(load, x []T, body []int32) {
	x, body = message.Lend(p.Cols, x, 1), message.Lend(p.Cols, body, 1)
	own := message.Blank(p.Rows, load, 1)
	p.eachEntry(func(i, j int, a T) {
		if body[i] != body[j] {
			own[i] -= a * x[j]
		}
	})
	message.Sum(p.Rows, load, own, 1)
}

// eachEntry visits those of the whole matrix.
func (s System[T]) eachEntry(visit func(i, j int, a T)) {
	rows, values := s.rows(), s.Matrix.Values()
	for i := range rows.len() {
		lo, hi, mirroredLo, mirroredHi := rows.split(i)
		for p := min(lo, mirroredLo); p < max(hi, mirroredHi); p++ {
			j := rows.columns[p]
			if visit(i, j, values[p]); p < lo || p >= hi {
				visit(j, i, s.Mirror(values[p]))
			}
		}
	}
}

// Components returns the sets of rows that nonzeros join.
func (s System[T]) Components() graph.Sets {
	sets := graph.NewSets(s.rows().len())
	s.join(sets, func(_, _ int, a T) bool { return a != 0 })
	return sets
}

func (s System[T]) join(sets graph.Sets, joins func(i, j int, a T) bool) {
	s.eachEntry(func(i, j int, a T) {
		if joins(i, j, a) {
			sets.Join(i, j)
		}
	})
}
