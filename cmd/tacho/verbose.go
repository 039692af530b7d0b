package main

import (
	"fmt"
	"strings"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/kernel"
	"github.com/tacho-solver/tacho/internal/numeric"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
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

func noteSupernodes(run *report.Run, analysis *cholesky.Analysis) {
	tree := (*symbolic.Analysis)(analysis).Tree()
	var top, widest int
	var entries, flops, topFlops float64
	for _, unit := range tree.Units {
		for s := unit.Lo; s < unit.Hi; s++ {
			k, m := tree.Size(s)
			entries, flops, widest = entries+float64(symbolic.FrontEntries(k, m)), flops+symbolic.FrontFlops(k, m), max(widest, k+m)
			if unit.Top {
				top, topFlops = top+1, topFlops+symbolic.FrontFlops(k, m)
			}
		}
	}
	run.Notef("supernodes", "%d, the widest front %d; merging adds %.1f%% entries and %.1f%% flops", tree.Len(), widest,
		100*(entries-float64(analysis.NNZ()))/max(1, float64(analysis.NNZ())), 100*(flops-analysis.Flops())/max(1, analysis.Flops()))
	run.Notef("schedule", "%d batches of subtrees; %d supernodes in the top, with %.0f%% of the flops", len(tree.Units)-top, top, 100*topFlops/max(1, flops))

	layout := supernodal.NewLayout(tree, kernel.MaxLanes)
	for _, workers := range []int{8, 16, 64} {
		if graph := &numeric.NewPlan(layout, workers).Graph; graph.Len() > 1 {
			run.Notef(fmt.Sprint("simulated on ", workers), "a speed-up of %.1f; %d tasks, work over span %.0f",
				graph.Work()/graph.Simulate(workers), graph.Len(), graph.Work()/graph.Span())
		}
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
