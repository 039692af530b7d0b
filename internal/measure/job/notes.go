package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/method/incomplete"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/ordering"
)

// What is told of a factor's structure.

func noteBlockTree(run *report.Run, o *ordering.Ordering) {
	const printedBlocks = 15 // nearest the roots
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

func noteSupernodes(run *report.Run, analysis *symbolic.Analysis) {
	tree := analysis.Tree()
	nnz, exactFlops := analysis.Counts()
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
		100*(entries-float64(nnz))/max(1, float64(nnz)), 100*(flops-exactFlops)/max(1, exactFlops))
	run.Notef("schedule", "%d batches of subtrees; %d supernodes in the top, with %.0f%% of the flops", len(tree.Units)-top, top, 100*topFlops/max(1, flops))

	if order, rest := analysis.OrderEffort(), analysis.Effort(); order.Span > 0 && rest.Span > 0 {
		run.Notef("analysis", "work over span %.1f in order, %.1f in symbolic", order.Work/order.Span, rest.Work/rest.Span)
	}
	layout := supernodal.NewLayout(tree, kernel.MaxLanes)
	for _, workers := range []int{8, 16, 64} {
		if graph, solve := &definite.NewPlan(layout, workers).Graph, layout.SolveGraph(); graph.Len() > 1 {
			run.Notef(fmt.Sprint("simulated on ", workers), "a speed-up of %.1f; %d tasks, work over span %.0f; of a solve %.1f",
				graph.Work()/graph.Simulate(workers), graph.Len(), graph.Work()/graph.Span(), solve.Work()/solve.Simulate(workers))
		}
	}
}

func noteStructure(run *report.Run, analysis *symbolic.Analysis, statistics incomplete.Statistics, width int64) {
	counts := slices.Sorted(slices.Values(statistics.Counts))
	s := &report.Structure{Supernodes: analysis.Tree().Len(), NonemptyBlocks: len(counts)}
	run.Structure = s
	run.Notef("supernodes", "%s in the complete factor", humanize.Comma(int64(s.Supernodes)))
	run.Notef("blocks", "%d x %d, %d non-empty", run.Blocks, run.Blocks, s.NonemptyBlocks)
	if len(counts) == 0 {
		return
	}
	s.MinBlockEntries, s.MaxBlockEntries = counts[0], counts[len(counts)-1]
	s.MeanBlockEntries = float64(statistics.NNZ) / float64(len(counts))
	run.Notef("entries per block", "smallest %d, mean %.1f, largest %d", s.MinBlockEntries, s.MeanBlockEntries, s.MaxBlockEntries)
	if width > 0 {
		s.Histogram = histogram(counts, width)
		noteHistogram(run, s.Histogram)
	}
}

// histogram returns the bins of sorted counts, without the empty ones.
func histogram(counts []int64, width int64) (bins []report.Bin) {
	for _, count := range counts {
		if from := count / width * width; len(bins) == 0 || bins[len(bins)-1].From != from {
			bins = append(bins, report.Bin{From: from, To: from + width - 1})
		}
		bins[len(bins)-1].Blocks++
	}
	return bins
}

func noteHistogram(run *report.Run, bins []report.Bin) {
	const longestBar = 40
	most := slices.MaxFunc(bins, func(a, b report.Bin) int { return a.Blocks - b.Blocks }).Blocks
	run.Notef("histogram", "blocks by their entries")
	for _, bin := range bins {
		bar := strings.Repeat("#", (longestBar*bin.Blocks+most-1)/most)
		run.Notef(fmt.Sprintf("  %d to %d", bin.From, bin.To), "%*d %s", len(fmt.Sprint(most)), bin.Blocks, bar)
	}
}
