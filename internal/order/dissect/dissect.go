// Package dissect orders a graph by nested dissection (George, "Nested dissection of a regular finite element
// mesh", 1973): a separator comes last, after the components that it leaves, each of which is ordered likewise.
//
// Every piece takes its seed and its effort from its place in the tree, so the threads change only the time.
//
// Two searches compete for each separator, by its weight raised for imbalance. Breadth-first levels find the diagonal planes
// that halve the flops of axis-aligned stencils. A multilevel search refines by local moves and a maximum flow; the graph is
// coarsened once, and each part inherits its clusters. A lopsided cut may be only a neck, and gets two more searches. Leaves
// are ordered by minimum degree, together with the separator vertices around them. That gives their tree and column counts too,
// so only the separators are counted afterwards.
//
// The searches for the first separators are serial. Clustering stretches of the graph apart would shorten the span by under a
// tenth, and cost 1% of the flops.
package dissect

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/separator"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Options steer a dissection.
type Options struct {
	Threads        int
	Seed           uint64
	Levels         int  // of separators; 0 leaves the depth to the effort
	MinBlock       int  // no separator leaves a side with fewer rows
	Factorizations int  // that should repay the effort
	Thorough       bool // spends more on fewer flops than those repay
	BandedLeaves   bool // in place of minimum fill
}

// parallelVertices take a few milliseconds, many times the cost of waking a core.
const parallelVertices = 2000

// A piece is a part of the graph that takes the positions [lo, hi) of the order. Unless it is a leaf, it is
// connected, and its own graph lies at the same positions of a store.
type piece struct {
	lo, hi    int32
	store     *store
	hierarchy separator.Hierarchy
	lineage
	children []piece
	effort   task.Effort // without that of its children
	leaf     symbolic.Leaf
}

// A Dissection is the state of one ordering.
type Dissection struct {
	Options
	ctx     context.Context
	g       *graph.Graph
	root    piece
	draft   *symbolic.Draft
	order   []int32 // the draft's
	stores  [2]store
	place   []uint8 // by position: the best bisection of the piece there
	number  []int32 // by position: where a split sends the vertex
	slot    []int32 // by vertex: see leaf.go
	workers []worker

	rivalFlops float64
	beaten     atomic.Bool
}

type worker struct {
	finder separator.Finder
	leaf   leafOrderer
	_      [64]byte // keeps neighbours off this cache line
}

// Start sets the dense vertices aside and finds the components, which takes one pass over the graph.
func Start(ctx context.Context, g *graph.Graph, opts Options) *Dissection {
	n := g.Len()
	d := &Dissection{
		Options: opts, ctx: ctx, g: g, root: piece{hi: int32(n)},
		place: make([]uint8, n), number: graph.Raw(n), slot: graph.Raw(n),
	}
	d.stores[0] = newStore(g)
	d.splitRoot()
	return d
}

// Finish returns the order of elimination, and the block tree in rows.
// It returns neither if the first separator shows that another ordering, of so many flops, is better.
func (d *Dissection) Finish(rivalFlops float64) (*symbolic.Draft, []symbolic.Block, error) {
	d.rivalFlops = rivalFlops
	threads := task.Threads(d.Threads)
	if d.g.Len() < parallelVertices {
		threads = 1
	}
	d.stores[1], d.workers = newStore(d.g), make([]worker, threads)
	if err := cmp.Or(d.run(threads), d.ctx.Err()); err != nil || d.beaten.Load() {
		return nil, nil, err
	}
	d.draft.Leaves = d.root.appendLeaves(nil)
	return d.draft, d.blockTree(), nil
}

func (d *Dissection) dissectAll(w *task.Worker, pieces []piece) {
	switch half := len(pieces) / 2; {
	case len(pieces) == 0 || d.ctx.Err() != nil || d.beaten.Load():
	case half == 0:
		d.dissect(w, &pieces[0])
	default:
		w.Fork(func(w *task.Worker) { d.dissectAll(w, pieces[:half]) }, func(w *task.Worker) { d.dissectAll(w, pieces[half:]) })
	}
}

func (d *Dissection) dissect(w *task.Worker, p *piece) {
	if d.divide(w, p) {
		d.dissectAll(w, p.children)
	} else {
		d.orderLeaf(w, p)
	}
}

// divide gives a piece its children, unless it is to be a leaf.
func (d *Dissection) divide(w *task.Worker, p *piece) bool {
	if p.store == nil {
		return false
	}
	b := d.bisect(w, p)
	if d.ctx.Err() != nil || !d.acceptable(b.Weights) {
		return false
	}
	d.split(w, p, b)
	return true
}

func (d *Dissection) orderLeaf(w *task.Worker, p *piece) {
	if d.BandedLeaves {
		d.workers[w.ID()].leaf.band(d, p)
		return
	}
	d.workers[w.ID()].leaf.order(d, p)
}

func (p *piece) appendLeaves(leaves []symbolic.Leaf) []symbolic.Leaf {
	if p.leaf.Hi > 0 {
		return append(leaves, p.leaf)
	}
	for i := range p.children {
		leaves = p.children[i].appendLeaves(leaves)
	}
	return leaves
}

// blockTree lists the pieces in postorder. A piece's block is what its children leave of its range.
func (d *Dissection) blockTree() (blocks []symbolic.Block) {
	var position, rows int32
	var visit func(p *piece) (roots []int)
	visit = func(p *piece) (roots []int) {
		for i := range p.children {
			roots = append(roots, visit(&p.children[i])...)
		}
		if position == p.hi {
			return roots // its children were not connected
		}
		for ; position < p.hi; position++ {
			rows += d.g.Weight[d.order[position]]
		}
		for _, child := range roots {
			blocks[child].Parent = int32(len(blocks))
		}
		blocks = append(blocks, symbolic.Block{End: rows, Parent: -1})
		return append(roots[:0], len(blocks)-1)
	}
	visit(&d.root)
	return blocks
}

// Effort returns the work so far.
func (d *Dissection) Effort() task.Effort { return d.root.totalEffort() }

func (p *piece) totalEffort() task.Effort {
	total, below := p.effort, task.Effort{}
	for i := range p.children {
		below.Beside(p.children[i].totalEffort())
	}
	total.Then(below)
	return total
}
