package main

import (
	"fmt"
	"strings"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/ordering"
)

// What --verbose prints in full: the blocks nearest the roots, and systems of a few rows.
const (
	printedBlocks = 15
	printedRows   = 12
)

func noteBlockTree(run *report.Run, o *ordering.Ordering) {
	blocks := o.Blocks()
	run.Notef("block tree", "%d blocks, height %d", len(blocks), o.Height())
	var queue []int
	children := make([][]int, len(blocks))
	for b, block := range blocks {
		if block.Parent < 0 {
			queue = append(queue, b)
		} else {
			children[block.Parent] = append(children[block.Parent], b)
		}
	}
	for i := 0; i < min(printedBlocks, len(queue)); i++ {
		b, parent := queue[i], "a root"
		if blocks[b].Parent >= 0 {
			parent = fmt.Sprint("under block ", blocks[b].Parent+1)
		}
		run.Notef(fmt.Sprint("  block ", b+1), "rows %d to %d, %s", blocks[b].Start+1, blocks[b].End, parent)
		queue = append(queue, children[b]...)
	}
}

func noteSmallSystem[T crs.Scalar](j *job[T]) {
	if j.run.N > printedRows || j.b.Cols == 0 {
		return
	}
	for i := range j.run.N {
		var row strings.Builder
		for c := range j.run.N {
			x := j.matrix.At(i, c)
			if j.triangle == crs.Upper && c < i || j.triangle == crs.Lower && c > i {
				x = scalar.Conj(j.matrix.At(c, i))
			}
			fmt.Fprintf(&row, "%10.4g ", x)
		}
		j.run.Notef(fmt.Sprint("A | x | b, row ", i+1), "%s| %10.4g | %10.4g", &row, j.x.Data[i*j.x.Stride], j.b.Data[i*j.b.Stride])
	}
}
