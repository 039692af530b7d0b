package refine

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/vectors"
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
func (c Checker[T]) CheckRange(x, b crs.Dense[T], tolerance float64) (err error) {
	if c.System, err = c.Whole(); err != nil {
		return err
	}
	g := c.gauge(1)
	defer g.Space.release()
	g.d, g.columns = c.Scales()
	body := c.components(func(i, j int, a T) bool { return scalar.Abs(a)*g.d[i]*g.columns[j] >= negligibleCoupling }).Leaders()
	first, members := graph.GroupInto(nil, nil, body, len(body))
	for column := range b.Cols {
		x, load := vectors.Columns(x, column, column+1), vectors.Clone(vectors.Columns(b, column, column+1))
		g.measure(x, load)
		g.eachEntry(func(i, j int, a T) {
			if body[i] != body[j] {
				load.Data[i] -= a * x.Data[j*x.Stride]
			}
		})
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
	return s.components(func(_, _ int, a T) bool { return a != 0 })
}

func (s System[T]) components(joins func(i, j int, a T) bool) graph.Sets {
	sets := graph.NewSets(s.rows().len())
	s.eachEntry(func(i, j int, a T) {
		if joins(i, j, a) {
			sets.Join(i, j)
		}
	})
	return sets
}
