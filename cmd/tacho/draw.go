package main

import (
	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/report"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// drawPatterns gives the page of --report the patterns of A, of the permuted A and of the factor.
func drawPatterns(run *report.Run, p *crs.Pattern, triangle crs.Triangle, a *cholesky.Analysis) {
	if run.Page {
		run.DrawMatrix(p, triangle, a.Permutation())
		run.Draw("The complete factor U, as it is stored", a.Len(), func(plot report.Plotter) { plotFactor(plot.Block, (*symbolic.Analysis)(a).Tree()) })
	}
}

// plotFactor goes down the tree, since a supernode knows its columns only as places in its parent's front.
func plotFactor(block func(rowLo, rowHi, colLo, colHi int), t *symbolic.Tree) {
	type front struct {
		supernode int32
		later     []int32
	}
	var ancestors []front
	for s := int32(t.Len()) - 1; s >= 0; s-- {
		for len(ancestors) > 0 && ancestors[len(ancestors)-1].supernode != t.Parent[s] {
			ancestors = ancestors[:len(ancestors)-1]
		}
		later := make([]int32, len(t.InParent(s)))
		for i, place := range t.InParent(s) {
			parent := ancestors[len(ancestors)-1]
			if pivots, _ := t.Size(parent.supernode); int(place) < pivots {
				later[i] = t.First[parent.supernode] + place
			} else {
				later[i] = parent.later[int(place)-pivots]
			}
		}
		ancestors = append(ancestors, front{s, later})
		lo, hi := int(t.First[s]), int(t.First[s+1])
		for i := lo; i < hi; i++ {
			block(i, i+1, i, hi)
		}
		for _, j := range later {
			block(lo, hi, int(j), int(j)+1)
		}
	}
}
