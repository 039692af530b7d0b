package ranks

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A pivotedPart is one rank's piece of a factor of LDL' or LU.
type pivotedPart[T crs.Scalar] struct {
	part[T]
	fronts *frontal.Part[T]
	labels []int32
}

func (p *pivotedPart[T]) build(c command, s *share) outcome {
	kernels, _ := kernel.For[T]() // the census has seen to that
	p.expect(c, s)
	o := sound()
	options := frontal.Options{Form: c.Form, Threads: c.Threads, Signs: s.signs, Regularization: c.Regularization, Floor: c.Floor}
	fronts, err := frontal.NewPart(&s.Assignment, &s.entries, c.Rows, kernels, options, frontal.NewBudget(engine.Limits{MaxMemory: c.MaxMemory}))
	o.note(err)
	p.fronts, p.labels = fronts, s.Labels
	return o
}

func (p *pivotedPart[T]) serve(ctx context.Context, c command) (err error) {
	switch c.Op {
	case opFactor:
		_, err = p.attempt(ctx, c, frontal.Trial[T]{}, nil)
	case opDiagonal:
		_, err = p.collect(c, new(frontal.Pivots[T]))
	case opOpen:
		err = p.open(c, [2]end[T]{})
	case opSolve:
		_, err = p.solve(ctx, c, end[T]{}, end[T]{})
	}
	return err
}

// rescale takes the scales on rank 0, with the row of each label.
func (p *pivotedPart[T]) rescale(c command, t frontal.Trial[T], perm []int32) {
	exponents := func(scale []float64) []int16 {
		all := make([]int16, len(perm))
		for label, i := range perm {
			all[label] = int16(math.Ilogb(scale[i]))
		}
		own := make([]int16, len(p.labels))
		message.LendTo(&message.Axis{Link: p.link, Rows: p.labels}, own, message.Packed(all, 1))
		return own
	}
	columns := exponents(t.Columns)
	rows := columns
	if c.Form == frontal.General {
		rows = exponents(t.Rows)
	}
	p.fronts.Rescale(rows, columns)
}

// attempt takes the lists of a trial on rank 0.
func (p *pivotedPart[T]) attempt(ctx context.Context, c command, t frontal.Trial[T], perm []int32) (outcome, error) {
	began, o := p.link.Sent, sound()
	if c.Rescaled {
		p.rescale(c, t, perm)
	}
	if t.Values, t.Threshold, t.Patience, t.Replay = p.fetchValues(t.Values), c.Threshold, c.Patience, c.Replay; p.link.Err() == nil {
		_ = p.link.Watch(ctx, func(ctx context.Context) {
			var err error
			o.Report, err = p.fronts.Attempt(ctx, p.link, t)
			o.Cancelled = ctx.Err() != nil
			o.note(err)
		})
	}
	return p.worst(o, &p.usage.Factor, began)
}

// collect makes a factor of the last attempt, and brings rank 0's pivots up to date. New ones are labels, listed by ranks.
func (p *pivotedPart[T]) collect(c command, all *frontal.Pivots[T]) (o outcome, err error) {
	if o = sound(); c.Changed {
		records, _, _ := message.Join(p.link, p.fronts.Records()) // the link keeps its error
		if err := message.BroadcastSlice(p.link, &records); err != nil {
			return o, err
		}
		var labels [2][]int32
		labels, o.Stored = p.fronts.Rebuild(records)
		p.solver = p.fronts.Solver
		all.Rows, _, _ = message.Join(p.link, labels[1])
		all.Columns, p.ends, _ = message.Join(p.link, labels[0])
		if all.Inverse = make([]T, len(all.Columns)); c.Form != frontal.General {
			all.Rows, all.Coupling = nil, make([]T, len(all.Columns))
		}
	}
	inverse, coupling := p.fronts.Gather()
	if _ = message.Collect(p.link, inverse, all.Inverse, p.ends); c.Form != frontal.General {
		_ = message.Collect(p.link, coupling, all.Coupling, p.ends)
	}
	o.Columns = p.solver.Columns()
	return p.worst(o, new(Traffic), p.link.Sent)
}

// A pivoted is rank 0's [frontal.Remote].
type pivoted[T crs.Scalar] struct {
	spread[T]
	own  *pivotedPart[T]
	form frontal.Form

	pivots        frontal.Pivots[T]
	rows, columns []float64 // the scales of the last attempt
	// cover, if it is set, has the matrix's column and row for each of the block's, and covered those of the pivots.
	cover, covered [2][]int32
}

func newPivoted[T crs.Scalar](w *World, c command) frontal.Builder[T] {
	return func(a *symbolic.Analysis, o frontal.Options, limits engine.Limits) (frontal.Remote[T], error) {
		r := &pivoted[T]{own: new(pivotedPart[T]), form: o.Form}
		c := c
		c.Pivots, c.Form, c.Regularization, c.Floor = true, o.Form, o.Regularization, o.Floor
		err := r.create(w, &r.own.part, r.own, a, c, limits, o.Signs)
		if o.Form != frontal.General {
			r.offer(r)
		}
		return r, err
	}
}

// Cover is that of a [frontal.Coverer].
func (r *pivoted[T]) Cover(_ *crs.Pattern, rows, columns []int32) error {
	r.cover = [2][]int32{columns, rows}
	r.offer(r)
	return nil
}

// sides returns the upper and the lower one.
func (r *pivoted[T]) sides() [2]end[T] {
	sides := [2]end[T]{{labels: r.pivots.Columns, scale: r.columns}, {labels: r.pivots.Rows, scale: r.rows}}
	for k := range sides {
		if sides[k].rows = sides[k].labels; r.cover[k] != nil {
			sides[k].rows = r.covered[k]
		}
	}
	return sides
}

func (r *pivoted[T]) open(matrix int) error {
	return r.openSides(matrix, command{Pivots: true, Form: r.form}, r.sides())
}

// Attempt holds the sum of the ranks' delays to the patience, so it gives up where one process would.
func (r *pivoted[T]) Attempt(ctx context.Context, t frontal.Trial[T]) (none frontal.Pivots[T], err error) {
	c := command{Op: opFactor, Form: r.form, Threshold: t.Threshold, Patience: t.Patience, Replay: t.Replay}
	if c.Rescaled = !slices.Equal(r.columns, t.Columns); r.form == frontal.General {
		c.Rescaled = c.Rescaled || !slices.Equal(r.rows, t.Rows)
		r.rows = append(r.rows[:0], t.Rows...)
	}
	r.columns = append(r.columns[:0], t.Columns...)
	o, err := r.together(ctx, c, func(c command) (outcome, error) { return r.own.attempt(ctx, c, t, r.tree.Perm) })
	r.factorSent.Store(o.Sent)
	r.opened = r.opened && !c.Rescaled && !o.Changed
	switch {
	case err != nil:
		return none, err
	case o.Added > t.Patience:
		return none, frontal.ErrDelays
	case r.form == frontal.General && o.Zeros > 0:
		return frontal.Pivots[T]{Outcome: o.Outcome}, nil
	}
	if r.pivots.Outcome, r.pivots.Added = o.Outcome, o.Added; o.WrongRow >= 0 {
		r.pivots.WrongRow = int(r.tree.Perm[o.WrongRow])
	}
	c.Op, c.Changed = opDiagonal, o.Changed
	if o, err = r.together(ctx, c, func(c command) (outcome, error) { return r.own.collect(c, &r.pivots) }); err != nil || !c.Changed {
		return r.pivots, err
	}
	r.width, r.pivots.Stored = o.Columns, o.Stored
	for side, labels := range [][]int32{r.pivots.Columns, r.pivots.Rows} {
		r.covered[side] = r.covered[side][:0]
		for k, label := range labels {
			if labels[k] = r.tree.Perm[label]; r.cover[side] != nil {
				r.covered[side] = append(r.covered[side], r.cover[side][labels[k]])
			}
		}
	}
	return r.pivots, nil
}

// Solve takes LU's lower side forward, unless it is transposed.
func (r *pivoted[T]) Solve(ctx context.Context, x, b crs.Dense[T], s frontal.System) (finite bool, err error) {
	sides := r.sides()
	upper, lower := sides[0], sides[1]
	if s == frontal.Probed {
		upper.scale = nil
	}
	from, to := upper, upper
	fromTwin := r.form == frontal.General && s != frontal.Transposed
	if fromTwin {
		from = lower
	} else if r.form == frontal.General {
		to = lower
	}
	from.Dense, to.Dense = b, x
	return r.solve(ctx, to, from, fromTwin)
}

func (r *pivoted[T]) Name() string { return "" }

func (r *pivoted[T]) Close() error {
	r.own, r.pivots, r.rows, r.columns, r.covered = nil, frontal.Pivots[T]{}, nil, nil, [2][]int32{}
	return r.spread.Close()
}
