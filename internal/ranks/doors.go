package ranks

// The solves of a factor that is all on the ranks, for vectors of which each has the rows that it has of the matrix.

import (
	"cmp"
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A door leads between the ranks' own rows and one rank's pivots, on one side of the factor.
type door struct {
	route            // of the pivots' rows, ascending
	places []uint32  // of each pivot's among those
	scale  []float64 // of the rank's own rows, or nil
}

// An opener is rank 0's hold on such a factor.
type opener interface {
	// open has the ranks ready the factor for their own rows, if it is that of the named matrix.
	open(matrix int) error
	number() int
}

func (s *spread[T]) number() int { return s.id }

// offer takes the holder of a spread that solves with its matrix by itself. Only that of a scattered one can be opened.
func (s *spread[T]) offer(o opener) {
	if s.part != nil && s.part.matrix.Matrix > 0 {
		s.world.direct = o
	}
}

// openSides takes the upper and the lower one. The doors are made anew only after those have changed.
func (s *spread[T]) openSides(matrix int, c command, sides [2]end[T]) error {
	if s.part.matrix.Matrix != matrix {
		return nil
	}
	c.Op, c.Width, c.Changed = opOpen, s.width, !s.opened
	_, err := s.together(context.Background(), c, func(c command) (outcome, error) { return sound(), s.part.open(c, sides) })
	s.opened = err == nil
	return err
}

// open takes the sides on rank 0.
func (p *part[T]) open(c command, sides [2]end[T]) error {
	p.ready, p.form, p.width = p, c.Form, c.Width
	for side := 0; side < c.Form.Sides() && c.Changed; side++ {
		p.doors[side] = p.newDoor(sides[side], c.Pivots)
	}
	return p.link.Err()
}

func (p *part[T]) newDoor(e end[T], scaled bool) (d door) {
	where, rows := p.held[p.matrix].where(), make([]int32, p.solver.Owned)
	if message.Deal(p.link, rows, e.rows, p.ends) != nil {
		return d
	}
	wanted := newSubset(where.wholeCols)
	for _, i := range rows {
		wanted.add(uint32(i))
	}
	d.route, d.places = newRoute(p.link, wanted.list(), where.rowEnds), make([]uint32, len(rows))
	for k, i := range rows {
		d.places[k] = wanted.place(uint32(i))
	}
	if scaled {
		all := make([]float64, len(e.rows))
		for k, i := range e.rows {
			all[i] = e.scale[e.labels[k]]
		}
		d.scale = make([]float64, where.vectorRows())
		d.scale[0] = 1 // of a spare row
		_ = message.Deal(p.link, d.scale[:where.hi-where.lo], all, where.rowEnds)
	}
	return d
}

// solveOwn sets X from B, which is X or apart from it. All ranks get the same error.
func (p *part[T]) solveOwn(ctx context.Context, x, b crs.Dense[T], op engine.Op) error {
	from, to, fromTwin := &p.doors[0], &p.doors[0], p.form == frontal.General && op == engine.Plain
	if fromTwin {
		from = &p.doors[1]
	} else if p.form == frontal.General {
		to = &p.doors[1]
	}
	// A Hermitian factor solves with the adjoint, and the others with the transpose. Conjugation makes one of the other.
	conjugates := op != engine.Plain && (op == engine.Adjoint) != (p.form == frontal.Hermitian)
	pass := func(d *door, from crs.Dense[T]) {
		if d.scale != nil {
			vectors.ScaleRows(x, from, d.scale)
		} else {
			vectors.Copy(x, from)
		}
		if conjugates {
			vectors.Conjugate(x)
		}
	}
	pass(from, b)
	p.sweep(ctx, command{Columns: x.Cols, Width: p.width, FromTwin: fromTwin}, func(first, width int, in bool) {
		own, sorted := message.Block[T]{Data: x.Data[first:], Width: width, Stride: x.Stride}, stage(&p.sorted, p.solver.Owned*width)
		if in {
			fetch(p.link, &from.route, sorted, own)
			message.Pick(p.rows, message.Packed(sorted, width), from.places)
		} else {
			message.Place(message.Packed(sorted, width), p.rows, to.places)
			restore(p.link, &to.route, sorted, own, message.Place)
		}
	})
	pass(to, x)
	switch cancelled, overflowed := p.anyRank(ctx.Err() != nil), p.anyRank(vectors.CheckFinite(x) != nil); {
	case cancelled:
		return cmp.Or(p.link.Err(), ctx.Err(), context.Canceled)
	case overflowed:
		return cmp.Or(p.link.Err(), factor.ErrOverflow)
	}
	return nil
}
