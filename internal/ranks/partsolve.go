package ranks

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// An end is rank 0's B or X, with the way between its rows and the pivots.
type end[T crs.Scalar] struct {
	crs.Dense[T]
	rows []int32 // of the pivots, listed by ranks
	// The scale, unless it is nil, is by the labels, which are listed likewise.
	labels []int32
	scale  []float64
}

// solve takes X and B on rank 0, where they are the same or disjoint.
func (p *part[T]) solve(ctx context.Context, c command, x, b end[T]) (outcome, error) {
	began, o := p.link.Sent, sound()
	p.sweep(ctx, c, func(first, width int, in bool) {
		if in {
			p.moveRows(b, first, width, true)
		} else {
			p.moveRows(x, first, width, false)
		}
	})
	o.Cancelled = ctx.Err() != nil
	return p.worst(o, &p.usage.Solve, began)
}

// sweep solves for some columns at a time, which a function moves in to the rank's pivots, and out again.
func (p *part[T]) sweep(ctx context.Context, c command, move func(first, width int, in bool)) {
	if size := p.solver.Rows * min(c.Columns, c.Width); len(p.rows) <= size {
		p.rows = memory.Uninitialized[T](size + 1)
	}
	for lo := 0; lo < c.Columns && p.link.Err() == nil; lo += c.Width {
		width := min(c.Width, c.Columns-lo)
		move(lo, width, true)
		if p.solver.Solve(ctx, p.link, p.rows, width, c.FromTwin) == nil {
			move(lo, width, false)
		}
	}
}

// moveRows deals the rows of some columns of rank 0's matrix to their owners, or collects them. The link keeps any error.
func (p *part[T]) moveRows(e end[T], first, width int, out bool) {
	own := p.rows[:p.solver.Owned*width]
	if p.link.Rank() > 0 {
		_ = p.link.Exchange(message.Transfer{Send: !out, Data: message.Bytes(own)})
		return
	}
	e.Data = e.Data[first:]
	if !out {
		e.move(own, 0, p.ends[0], width, out)
	}
	for rank := 1; rank < len(p.ends); rank++ {
		lo, hi := p.ends[rank-1], p.ends[rank]
		packed := message.Stage[T](p.link, (hi-lo)*width)
		if out {
			e.move(packed, lo, hi, width, out)
		}
		if p.link.Exchange(message.Transfer{Peer: rank, Send: out, Data: message.Bytes(packed)}) == nil && !out {
			e.move(packed, lo, hi, width, out)
		}
	}
	if out {
		e.move(own, 0, p.ends[0], width, out)
	}
}

// move copies the rows of the pivots [lo, hi) to packed, or else back, and scales them on the way.
func (e end[T]) move(packed []T, lo, hi, width int, pack bool) {
	block, number := message.Block[T]{Data: e.Data, Width: width, Stride: e.Stride}, frontal.NewNumber[T]()
	if pack {
		message.Pick(packed, block, e.rows[lo:hi])
	}
	for i := 0; i < hi-lo && e.scale != nil; i++ {
		factor := number.FromReal(e.scale[e.labels[lo+i]])
		for j := range width {
			packed[i*width+j] *= factor
		}
	}
	if !pack {
		message.Place(block, packed, e.rows[lo:hi])
	}
}
