package dissect

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/separator"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A contest keeps the best bisection of a piece. Of two that cost the same, the earlier entry wins, whichever
// ends first. Entry 0 is the sweep, and the others are multilevel searches.
type contest struct {
	*Dissection
	piece *piece
	graph *graph.Graph

	coarsened  sync.Once
	flowGained atomic.Bool

	mu     sync.Mutex
	best   separator.Bisection
	winner int
	round  task.Effort // of the entries that run side by side
	second float64     // the least cost but the winner's
	costs  [2]float64  // of the first two entries
}

const (
	sweepEntry = 0
	tie        = 1e-9 // keeps the ratio of two empty cuts finite
	// triesAtOnce run between two looks at whether the searches agree. It must not follow the thread count.
	triesAtOnce = 2
)

// bisect returns the best separator that the piece's payoff is worth, and updates its lineage.
func (d *Dissection) bisect(w *task.Worker, p *piece) *separator.Bisection {
	c := contest{Dissection: d, piece: p, graph: &p.store.view(p.lo, p.hi).Graph, winner: -1, second: math.Inf(1)}
	c.best.Place = d.place[p.lo:p.hi:p.hi]
	if p.depth == 0 && separator.IsFlatLattice(c.graph) && d.payoff(c.graph, p.lineage, separator.Width(c.graph)) < sweepAlonePayoff {
		p.sweepCost = sweepWon // it nearly always has, and finding out would take a third of the whole ordering
	}
	switch {
	case p.sweepsAlone():
		c.run(w, sweepEntry, sweepEntry+1)
	case p.sweepsLost():
		c.run(w, sweepEntry+1, sweepEntry+2)
	default:
		c.run(w, sweepEntry, sweepEntry+2)
		p.sweepCost = (c.costs[0] + tie) / (c.costs[1] + tie)
	}
	if p.depth == 0 {
		p.lattice = p.sweepCost < sweepWon && separator.IsLattice(c.graph)
	}
	if p.depth == 0 && d.judgeRoot(p, c.best.Weights) {
		return &c.best
	}
	payoff := d.payoff(c.graph, p.lineage, c.best.Weights[separator.Cut])
	if c.winner != sweepEntry || p.sweepCost > sweepWon {
		c.tryMore(w, max(p.extraTries(payoff), d.triesPastNeck(c.graph, p.lineage, c.best.Weights)))
	}
	if c.winner != sweepEntry {
		p.style = c.style(c.winner)
	}
	if c.flowGained.Load() {
		p.idleFlows = 0
	} else if c.costs[sweepEntry+1] > 0 {
		p.idleFlows++
	}
	// A narrow neck says little of the parts on either side of it.
	p.payoff = max(p.payoff, payoff)
	return &c.best
}

// tryMore runs further multilevel searches, until two agree.
func (c *contest) tryMore(w *task.Worker, tries int) {
	if tries == 0 {
		return
	}
	for next, end := len(c.costs), len(c.costs)+tries; next < end && c.second > agreement*c.best.Cost(); next += triesAtOnce {
		c.run(w, next, min(end, next+triesAtOnce))
	}
	if spread := c.second/c.best.Cost() - 1; spread >= 0 { // it is NaN if no search found a separator
		c.piece.spread = (c.piece.spread + 2*min(spread, maxSpread)) / 3
	}
}

// style alternates between the entries, from the one that won last.
func (c *contest) style(entry int) separator.Style { return c.piece.style ^ separator.Style(1-entry%2) }

func (c *contest) run(w *task.Worker, first, end int) {
	w.For(end-first, func(w *task.Worker, i int) {
		if c.ctx.Err() == nil {
			// The caller cannot help others while it waits, so it takes the last entry: a sweep ends sooner.
			b := c.search(w, end-1-i)
			c.offer(end-1-i, b, c.workers[w.ID()].finder.TakeVisits())
		}
	})
	c.piece.effort.Then(c.round)
	c.round = task.Effort{}
}

func (c *contest) search(w *task.Worker, entry int) *separator.Bisection {
	p, f := c.piece, &c.workers[w.ID()].finder
	if entry == sweepEntry {
		return f.Sweep(c.ctx, c.graph, c.sweeps(p.lineage))
	}
	c.coarsened.Do(func() {
		// Near the root there are not yet pieces for every thread.
		f.Coarsen(c.ctx, &p.hierarchy, c.graph, c.seed(0), separator.Team{Worker: w, Ways: w.Threads() >> p.depth})
		p.effort.Then(task.Shared(f.TakeVisits(), 2)) // the matching is serial
	})
	b := f.Multilevel(c.ctx, &p.hierarchy, c.graph, c.style(entry), c.seed(entry))
	if before := b.Cost(); p.idleFlows < idleFlows {
		if f.Flow(c.ctx, c.graph, b); b.Cost() < before {
			c.flowGained.Store(true)
		}
	}
	return b
}

func (c *contest) seed(entry int) [2]uint64 {
	return [2]uint64{c.Seed, uint64(c.piece.lo)<<32 | uint64(c.piece.depth)<<16 | uint64(entry)}
}

func (c *contest) offer(entry int, b *separator.Bisection, visits int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.round.Beside(task.Serial(visits))
	cost := b.Cost()
	if entry < len(c.costs) {
		c.costs[entry] = cost
	}
	if c.winner >= 0 {
		c.second = min(c.second, max(cost, c.best.Cost()))
	}
	if c.winner < 0 || cost < c.best.Cost() || cost == c.best.Cost() && entry < c.winner {
		c.best.CopyFrom(b)
		c.winner = entry
	}
}
