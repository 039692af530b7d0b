package crs

import (
	"math"
	"slices"
)

// SetBlocks sets the receiver to the matrix with the given rows of blocks. A nil block is zero, and takes its size from
// the others in its row and column.
func (a *Matrix[T]) SetBlocks(blocks [][]*Matrix[T], threads int) error {
	if err := present(a); err != nil {
		return err
	}
	if !a.plan.joins(blocks) {
		how, err := planBlocks(blocks)
		if err != nil {
			return err
		}
		p, err := how.join(threads)
		if err != nil {
			return err
		}
		if err := a.follow(p, how); err != nil {
			return err
		}
	}
	how := a.plan
	how.blocks = how.blocks[:0]
	for _, row := range blocks {
		for _, b := range row {
			if b != nil && overlap(a.values, b.values) {
				b = &Matrix[T]{pattern: b.pattern, values: slices.Clone(b.values)}
			}
			how.blocks = append(how.blocks, b)
		}
	}
	spread(threadsFor(threads, a.NNZ()), a.pattern.rows, blocksJob[T]{a})
	clear(how.blocks)
	return nil
}

func (p *plan[T]) joins(blocks [][]*Matrix[T]) bool {
	if p == nil || p.operation != joining || len(blocks) != len(p.rows)-1 {
		return false
	}
	for r, row := range blocks {
		if !slices.EqualFunc(row, p.operandsOf(r), func(b *Matrix[T], q *Pattern) bool { return b == nil && q == nil || q != nil && q.Equal(b.Pattern()) }) {
			return false
		}
	}
	return true
}

// planBlocks lists the patterns by rows, and where each row and column of blocks starts.
func planBlocks[T Scalar](blocks [][]*Matrix[T]) (*plan[T], error) {
	if len(blocks) == 0 {
		return nil, shapeErrorf("no blocks were given")
	}
	how := &plan[T]{operation: joining}
	heights, widths := slices.Repeat([]int{-1}, len(blocks)), slices.Repeat([]int{-1}, len(blocks[0]))
	for r, row := range blocks {
		if len(row) != len(widths) {
			return nil, shapeErrorf("row %d has %d blocks, and row 1 has %d", r+1, len(row), len(widths))
		}
		for c, b := range row {
			p := b.Pattern()
			how.operands = append(how.operands, p)
			switch {
			case b == nil:
				continue
			case p == nil:
				return nil, shapeErrorf("block (%d, %d) has not been set", r+1, c+1)
			case heights[r] >= 0 && heights[r] != p.rows:
				return nil, shapeErrorf("block (%d, %d) has %d rows, and one beside it has %d", r+1, c+1, p.rows, heights[r])
			case widths[c] >= 0 && widths[c] != p.cols:
				return nil, shapeErrorf("block (%d, %d) has %d columns, and one above it has %d", r+1, c+1, p.cols, widths[c])
			}
			heights[r], widths[c] = p.rows, p.cols
		}
	}
	var err error
	if how.rows, err = offsets("row", heights); err != nil {
		return nil, err
	}
	how.cols, err = offsets("column", widths)
	return how, err
}

func offsets(what string, sizes []int) ([]int, error) {
	start := make([]int, len(sizes)+1)
	for k, size := range sizes {
		if size < 0 {
			return nil, shapeErrorf("the blocks of %s %d are all nil, so it has no size", what, k+1)
		}
		if size > math.MaxInt-start[k] {
			return nil, shapeErrorf("the blocks have too many %ss to count", what)
		}
		start[k+1] = start[k] + size
	}
	return start, nil
}

func (p *plan[T]) operandsOf(r int) []*Pattern {
	across := len(p.cols) - 1
	return p.operands[r*across:][:across]
}

func (p *plan[T]) join(threads int) (*Pattern, error) {
	down := len(p.rows) - 1
	rowStart := make([]int, p.rows[down]+1)
	for r := range down {
		lengths := rowStart[p.rows[r]+1:]
		for _, b := range p.operandsOf(r) {
			for i := 0; b != nil && i < b.rows; i++ {
				lengths[i] += b.rowStart[i+1] - b.rowStart[i]
			}
		}
	}
	whole, err := patternOfLengths(p.cols[len(p.cols)-1], rowStart)
	if err != nil {
		return nil, err
	}
	spread(threadsFor(threads, whole.NNZ()), whole.rows, jobFunc(func(_, lo, hi int) {
		for r := range down {
			for i := max(lo, p.rows[r]); i < min(hi, p.rows[r+1]); i++ {
				dst := whole.row(i)
				for c, b := range p.operandsOf(r) {
					if b == nil {
						continue
					}
					row, shift := b.row(i-p.rows[r]), p.cols[c]
					for k, j := range row {
						dst[k] = j + shift
					}
					dst = dst[len(row):]
				}
			}
		}
	}))
	return whole, nil
}

type blocksJob[T Scalar] struct{ dst *Matrix[T] }

func (j blocksJob[T]) run(_, lo, hi int) {
	how, dst := j.dst.plan, j.dst.values[j.dst.pattern.rowStart[lo]:]
	across := len(how.cols) - 1
	for r, top := range how.rows[:len(how.rows)-1] {
		blocks := how.blocks[r*across:][:across]
		for i, end := max(lo, top)-top, min(hi, how.rows[r+1])-top; i < end; i++ {
			for _, b := range blocks {
				if b != nil {
					dst = dst[copy(dst, b.values[b.pattern.rowStart[i]:b.pattern.rowStart[i+1]]):]
				}
			}
		}
	}
}
