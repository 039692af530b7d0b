package reference

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method"
	"github.com/tacho-solver/tacho/ordering"
)

// changes times updates and downdates of low and high rank, and then updates that add fill.
func (l *Lab) changes() {
	const columns = 8
	for _, p := range []*problem{l.problems()[1], l.problems()[3], l.problems()[5]} {
		c, f := Config(), new(method.Factor[float64])
		c.Method, c.OrderOptions, c.Log = factor.Cholesky, []ordering.Option{ordering.WithMethod(ordering.AMD)}, new(engine.Log)
		n, _ := p.definite.Dims()
		var rows, cols []int
		for k := range 2 * columns {
			rows, cols = append(rows, k*n/(2*columns)), append(cols, k%columns)
		}
		values := slices.Repeat([]float64{0.5}, len(rows))
		inside, err := crs.FromTriplets(n, columns, rows[:columns], cols[:columns], values[:columns])
		outside, outsideErr := crs.FromTriplets(n, 1, []int{rows[1], rows[columns]}, []int{0, 0}, values[:2])
		if l.Fail(err) || l.Fail(outsideErr) || l.Fail(f.Factorize(l.Context, p.definite, c)) {
			return
		}
		l.change(f, engine.Updating, inside, 1)
		l.change(f, engine.Downdating, inside, 1)
		l.change(f, engine.Updating, inside, columns)
		l.change(f, engine.Updating, outside, 1)
	}
}

func (l *Lab) change(f *method.Factor[float64], phase engine.Phase, w *crs.Matrix[float64], rank int) {
	l.Time(func(ctx context.Context) error { return f.Change(ctx, phase, w, rank) }, func() engine.Effort {
		laps := f.Laps()
		return laps[slices.IndexFunc(laps, func(lap engine.Lap) bool { return lap.Phase == phase })].Work().Effort()
	})
}
