package ranks

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// solve takes X and B on rank 0, where they are the same or disjoint.
func (p *part[T]) solve(ctx context.Context, x, b crs.Dense[T], columns int) (outcome, error) {
	began := p.link.Sent
	if size := p.view.Rows * min(columns, supernodal.PartColumns); len(p.rows) <= size {
		p.rows = memory.Uninitialized[T](size + 1)
	}
	for lo := 0; lo < columns && p.link.Err() == nil; lo += supernodal.PartColumns {
		width := min(supernodal.PartColumns, columns-lo)
		p.moveRows(b, lo, width, true)
		if p.solver.Solve(ctx, p.link, p.rows, width) == nil {
			p.moveRows(x, lo, width, false)
		}
	}
	return p.worst(outcome{Pivot: -1, Cancelled: ctx.Err() != nil}, &p.usage.Solve, began)
}

// moveRows deals the rows of some columns of rank 0's matrix to their owners, or collects them. The link keeps any error.
func (p *part[T]) moveRows(d crs.Dense[T], first, width int, out bool) {
	own := p.rows[:p.view.Owned*width]
	if p.link.Rank() > 0 {
		_ = p.link.Exchange(message.Transfer{Send: !out, Data: message.Bytes(own)})
		return
	}
	m := p.view.Mapping
	move := func(rank int, packed []T) {
		m.Pivots(int32(rank), func(lo, hi int32) {
			packRows(packed, d.Data[first:], d.Stride, width, m.Perm[lo:hi], out)
			packed = packed[int(hi-lo)*width:]
		})
	}
	if !out {
		move(0, own)
	}
	for rank := 1; rank < m.Ranks; rank++ {
		packed := p.stage(countPivots(m, rank) * width)
		if out {
			move(rank, packed)
		}
		if p.link.Exchange(message.Transfer{Peer: rank, Send: out, Data: message.Bytes(packed)}) == nil && !out {
			move(rank, packed)
		}
	}
	if out {
		move(0, own)
	}
}

func countPivots(m *supernodal.Mapping, rank int) (count int) {
	m.Pivots(int32(rank), func(lo, hi int32) { count += int(hi - lo) })
	return count
}

// packRows copies the given rows of a matrix to packed, or else back.
func packRows[T crs.Scalar](packed, matrix []T, stride, width int, rows []int32, pack bool) {
	for i, row := range rows {
		switch at := int(row) * stride; {
		case width == 1 && pack:
			packed[i] = matrix[at]
		case width == 1:
			matrix[at] = packed[i]
		case pack:
			copy(packed[i*width:][:width], matrix[at:])
		default:
			copy(matrix[at:][:width], packed[i*width:])
		}
	}
}
