// Package dissect orders a graph by nested dissection (George, "Nested dissection of a regular finite element
// mesh", 1973): a separator comes last, after the components that it leaves, each of which is ordered likewise.
//
// Every piece takes its seed and its effort from its place in the tree, so the threads change only the time.
package dissect

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/separator"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/task"
)

// Options steer a dissection.
type Options struct {
	Threads        int
	Seed           uint64
	Levels         int  // of separators; 0 leaves the depth to the effort
	MinBlock       int  // no separator leaves a side with fewer rows
	Factorizations int  // that should repay the effort
	BandedLeaves   bool // in place of minimum fill
}

// parallelVertices take a few milliseconds, many times the cost of waking a core.
const parallelVertices = 2000

// A piece is a part of the graph that takes the positions [lo, hi) of the order. Unless it is a leaf, it is
// connected, and its own graph lies at the same positions of a store.
type piece struct {
	lo, hi int32
	store  *store
	lineage
	children []piece
}

// A Dissection is the state of one ordering.
type Dissection struct {
	Options
	ctx     context.Context
	g       *graph.Graph
	root    piece
	order   []int32
	stores  [2]store
	place   []uint8 // by position: the best bisection of the piece there
	number  []int32 // by position: where a split sends the vertex
	slot    []int32 // by vertex: see leaf.go
	workers []worker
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
		order: graph.Ints(n), place: make([]uint8, n), number: graph.Ints(n), slot: graph.Ints(n),
	}
	d.stores[0] = newStore(g)
	d.splitRoot()
	return d
}

// Finish returns the vertices in the order of elimination, and the block tree in rows.
func (d *Dissection) Finish() ([]int32, []symbolic.Block, error) {
	threads := task.Threads(d.Threads)
	if d.g.Len() < parallelVertices {
		threads = 1
	}
	d.stores[1], d.workers = newStore(d.g), make([]worker, threads)
	task.Run(threads, func(w *task.Worker) { d.dissectAll(w, d.root.children) })
	if err := d.ctx.Err(); err != nil {
		return nil, nil, err
	}
	return d.order, d.blockTree(), nil
}

func (d *Dissection) dissectAll(w *task.Worker, pieces []piece) {
	switch half := len(pieces) / 2; {
	case len(pieces) == 0 || d.ctx.Err() != nil:
	case half == 0:
		d.dissect(w, &pieces[0])
	default:
		w.Fork(func(w *task.Worker) { d.dissectAll(w, pieces[:half]) }, func(w *task.Worker) { d.dissectAll(w, pieces[half:]) })
	}
}

func (d *Dissection) dissect(w *task.Worker, p *piece) {
	if p.store != nil {
		if b := d.bisect(w, p); d.ctx.Err() == nil && d.acceptable(b.Weights) {
			d.split(w, p, b)
			d.dissectAll(w, p.children)
			return
		}
	}
	if d.BandedLeaves {
		slices.Reverse(d.order[p.lo:p.hi]) // it lies breadth-first, from the copy of the leaf or of its parent
		return
	}
	d.workers[w.ID()].leaf.order(d, p)
}

// Leaves returns the positions of the leaves of a finished dissection, in ascending order.
func (d *Dissection) Leaves() []symbolic.Range { return d.root.appendLeaves(nil) }

func (p *piece) appendLeaves(leaves []symbolic.Range) []symbolic.Range {
	if len(p.children) == 0 {
		return append(leaves, symbolic.Range{Lo: p.lo, Hi: p.hi})
	}
	for i := range p.children {
		leaves = p.children[i].appendLeaves(leaves)
	}
	return leaves
}

// blockTree lists the pieces in postorder. A piece's block is what its children leave of its range.
func (d *Dissection) blockTree() (blocks []symbolic.Block) {
	var position, rows int32
	var visit func(p *piece)
	visit = func(p *piece) {
		var children []int
		for i := range p.children {
			visit(&p.children[i])
			children = append(children, len(blocks)-1)
		}
		if position == p.hi {
			return // the root, if no vertex is dense
		}
		for ; position < p.hi; position++ {
			rows += d.g.Weight[d.order[position]]
		}
		for _, child := range children {
			blocks[child].Parent = int32(len(blocks))
		}
		blocks = append(blocks, symbolic.Block{End: rows, Parent: -1})
	}
	visit(&d.root)
	return blocks
}
