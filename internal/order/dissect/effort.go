package dissect

// How much to spend on a piece. Its payoff is the flops that hang on its separator, for each unit of the work
// of finding one. Payoffs fall with the size of the pieces, and are far higher in three dimensions than in two.

import (
	"math"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/separator"
)

const (
	// leastLeaf vertices are ordered as well by minimum fill as by dissection.
	leastLeaf = 150
	// leastLeaves give the threads work to share, and largestLeaf vertices keep minimum fill near the cache.
	// Smaller pieces are cut only for a payoff of cutPayoff, where the flops saved are about worth the time.
	leastLeaves, largestLeaf, cutPayoff = 8, 40_000, 1500
	// A thorough dissection counts its payoffs thoroughWorth times, has leaves of thoroughLeaf vertices at most, and always
	// takes manySweeps. That saves a twentieth of the flops, and takes a third longer.
	thoroughWorth, thoroughLeaf = 4, 4000
	// tryPayoff is worth a second multilevel search where two searches differ by usualSpread. The worth follows
	// the spread seen in the ancestors: about 2% on meshes, none on lattices, 10% on irregular graphs.
	tryPayoff, usualSpread, maxSpread, maxExtraTries = 40_000, 0.05, 0.15, 12
	// A cut that its imbalance makes neckCost times as dear may be a neck that hides a better one. From neckPayoff on, that is worth more searches.
	neckCost, neckPayoff = 1.25, 4000
	// idleFlows in a row that gained nothing end the flows in a subtree: moves alone find a lattice's planes.
	idleFlows = 2
	// agreement is how near two searches end when both have found the best separator, and more are futile.
	agreement = 1.003
	// sweepsPayoff is worth manySweeps searches, one for each axis of a grid, in place of the free one.
	sweepsPayoff, manySweeps = 1500, 3
	// Relative to a multilevel search, sweeps that cost over sweepLost are dropped from the subtree; under 1 they run
	// alone, on a lattice or up to a payoff of sweepAlonePayoff; under sweepWon they spare the extra tries.
	sweepLost, sweepWon, sweepAlonePayoff = 1.1, 0.95, 2000
	// frontsBelow is how many times its own front's flops a separator costs, through the fronts that it borders.
	frontsBelow = 5
	// leastSideShare keeps the recursion shallow: a separator that parts off less is refused.
	leastSideShare = 0.02
	// An expander has no small separators: from expanderVertices on, its median level holds over expanderWidth of the
	// rows, and its best cut over expanderCut. A six-dimensional lattice stays under both.
	expanderVertices, expanderWidth, expanderCut = 5000, 0.3, 0.15
)

// A lineage is what a piece inherits from the separators around it.
type lineage struct {
	depth     int
	slots     int32           // the vertices in the separators of all ancestors
	boundary  float64         // an estimate of the rows in them that touch the piece
	payoff    float64         // an estimate, until the piece has a separator of its own
	style     separator.Style // of the last multilevel search that won
	spread    float64         // how much dearer the second-best search tends to be than the best
	idleFlows int             // how many of the last flows gained nothing
	sweepCost float64         // of the last sweep over that of its multilevel rival; 0 before there was one
	lattice   bool            // sweeps won on the whole component, and its levels hold no edges
}

// part scales the lineage to a share of the piece.
func (l lineage) part(share float64) lineage {
	l.boundary, l.payoff = share*l.boundary, share*l.payoff
	return l
}

func (l lineage) descend(b *separator.Bisection, which uint8) lineage {
	l = l.part(float64(b.Weights[which]) / float64(b.Weights[separator.Left]+b.Weights[separator.Right]))
	l.depth, l.slots, l.boundary = l.depth+1, l.slots+int32(len(b.Cut)), l.boundary+float64(b.Weights[separator.Cut])
	return l
}

func (l lineage) sweepsAlone() bool {
	return l.sweepCost > 0 && l.sweepCost < 1 && (l.lattice || l.payoff < sweepAlonePayoff)
}

func (l lineage) sweepsLost() bool { return l.sweepCost > sweepLost }

func (d *Dissection) payoff(g *graph.Graph, l lineage, cut int32) float64 {
	s, worth := float64(cut), float64(d.Factorizations)
	if d.Thorough {
		worth *= thoroughWorth
	}
	return worth * s * (s + l.boundary) * (frontsBelow*s + l.boundary) / float64(g.Size())
}

// ExpectedWork guesses, from the width of each component, the flops of all factorizations for each unit of the
// graph's size. The guess is good for meshes only, and a component that is as wide as an expander is none.
func (d *Dissection) ExpectedWork() (work float64, mesh bool) {
	for _, p := range d.root.children {
		if p.store != nil {
			g := &p.store.view(p.lo, p.hi).Graph
			width := separator.Width(g)
			if g.Len() >= expanderVertices && float64(width) > expanderWidth*float64(g.TotalWeight()) {
				return 0, false
			}
			work += d.payoff(g, p.lineage, width) * float64(g.Size()) / float64(d.g.Size())
		}
	}
	return work, true
}

// judgeRoot looks at the first separator of a component, of s rows, and reports whether the rival has won.
// Where dissection pays, minimum degree takes 2 s^3 flops or more; on expanders it takes under 0.7 s^3, and wins.
func (d *Dissection) judgeRoot(p *piece, w separator.Weights) (beaten bool) {
	s := float64(w[separator.Cut])
	if p.hi-p.lo < expanderVertices || s <= expanderCut*float64(w[separator.Left]+w[separator.Right]+w[separator.Cut]) {
		return false
	}
	p.spread = 0 // all cuts of an expander are alike, so further searches are futile
	if s*s*s > d.rivalFlops {
		d.beaten.Store(true)
	}
	return d.beaten.Load()
}

func (d *Dissection) isLeaf(vertices int32, l lineage) bool {
	if d.Levels > 0 {
		return l.depth >= d.Levels || vertices < 3
	}
	n, largest := int(vertices), largestLeaf
	if d.Thorough {
		largest = thoroughLeaf
	}
	return n <= leastLeaf || n <= min(largest, d.g.Len()/leastLeaves) && l.payoff < cutPayoff
}

// repaysFirstCut judges a component of the whole graph, which inherits no payoff, by its width. A wide one is no mesh.
func (d *Dissection) repaysFirstCut(p *piece) bool {
	if p.hi-p.lo <= leastLeaf {
		return false
	}
	g, l := &p.store.view(p.lo, p.hi).Graph, p.lineage
	width := separator.Width(g)
	l.payoff = d.payoff(g, l, width)
	return float64(width) <= expanderCut*float64(g.TotalWeight()) && !d.isLeaf(p.hi-p.lo, l)
}

// extraTries is the number of multilevel searches after the first. The k-th gains about 1/k of what the second does.
func (l lineage) extraTries(payoff float64) int {
	return int(min(maxExtraTries, math.Sqrt(payoff/tryPayoff*l.spread/usualSpread)))
}

// triesPastNeck is the number of further searches that a lopsided cut calls for. Its cost, not its size, tells what hangs on it.
func (d *Dissection) triesPastNeck(g *graph.Graph, l lineage, w separator.Weights) int {
	cost := w.Cost()
	if math.IsInf(cost, 1) || cost <= neckCost*float64(w[separator.Cut]) || d.payoff(g, l, int32(min(cost, float64(g.TotalWeight())))) <= neckPayoff {
		return 0
	}
	return triesAtOnce
}

// sweeps is the number of breadth-first searches that a piece is worth. The root has no payoff to go by.
func (d *Dissection) sweeps(l lineage) int {
	if d.Thorough || l.depth == 0 || l.payoff >= sweepsPayoff {
		return manySweeps
	}
	return 1
}

func (d *Dissection) acceptable(w separator.Weights) bool {
	lighter, heavier := min(w[separator.Left], w[separator.Right]), max(w[separator.Left], w[separator.Right])
	return int(lighter) >= max(1, d.MinBlock) && float64(lighter) >= leastSideShare*float64(heavier)
}
