package dissect

// Ranks share a dissection below its top. Each has the graph, and repeats the bisections on its way down, which costs no
// more time than waiting for them. A list of pieces divides its ranks in proportion to the vertices, until each has its
// own. A piece depends on its ancestors alone, so the order is that of one process.

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// sharedVertices repay the messages.
const sharedVertices = 10_000

// A Sharer has the other ranks call [Serve], and calls lead meanwhile with its link and the threads of each rank. It may
// decline, as when the given threads of this process are as many as all ranks have.
type Sharer func(threads int, lead func(link *message.Link, threads int) error) (shared bool, err error)

type sharerKey struct{}

// Sharing returns a context under which large dissections are shared.
func Sharing(ctx context.Context, s Sharer) context.Context {
	return context.WithValue(ctx, sharerKey{}, s)
}

// run dissects on this process's threads, unless the context has a sharer.
func (d *Dissection) run(threads int) error {
	if share, ok := d.ctx.Value(sharerKey{}).(Sharer); ok && d.g.Len() >= sharedVertices {
		if shared, err := share(threads, d.lead); shared || err != nil {
			return err
		}
	}
	task.Run(threads, func(w *task.Worker) { d.dissectAll(w, d.root.children) })
	return nil
}

// A problem is what a rank needs beside the graph.
type problem struct {
	Options
	rivalFlops float64
}

func (p *problem) carry(c *message.Parcel, g *graph.Graph) {
	message.Value(c, p)
	message.List(c, &g.Start)
	message.List(c, &g.Weight)
	message.List(c, &g.Adj)
}

// An ending is how a rank's work ended.
type ending struct {
	cancelled, beaten bool
	pieces            int // that it reports
}

func (d *Dissection) lead(link *message.Link, threads int) error {
	parcel, p := new(message.Parcel), problem{d.Options, d.rivalFlops}
	p.Threads = threads
	if p.carry(parcel, d.g); link.Spread(parcel) == nil {
		d.takeShare(link, threads)
	}
	var err error
	for rank := 1; rank < link.Size() && link.Receive(rank, parcel) == nil; rank++ {
		var e ending
		if message.Value(parcel, &e); e.cancelled {
			err = cmp.Or(d.ctx.Err(), context.Canceled)
		}
		if e.beaten {
			d.beaten.Store(true)
		}
		for i := 0; i < e.pieces && err == nil && d.ctx.Err() == nil && !d.beaten.Load(); i++ {
			d.carryPiece(parcel, nil)
		}
	}
	return cmp.Or(link.Err(), err)
}

// Serve is the side of the other ranks. Its error is the link's.
func Serve(ctx context.Context, link *message.Link) error {
	var parcel, report message.Parcel
	if err := link.Spread(&parcel); err != nil {
		return err
	}
	p, g := new(problem), new(graph.Graph)
	p.carry(&parcel, g)
	d := Start(ctx, g, p.Options)
	d.rivalFlops, d.stores[1], d.workers = p.rivalFlops, newStore(g), make([]worker, p.Threads)
	own, cancelled := d.takeShare(link, p.Threads)
	e := ending{cancelled: cancelled, beaten: d.beaten.Load()}
	if !e.cancelled && !e.beaten {
		e.pieces = len(own)
	}
	message.Value(&report, &e)
	for _, piece := range own[:e.pieces] {
		d.carryPiece(&report, piece)
	}
	return link.Send(0, &report)
}

// takeShare does the rank's work, and returns the pieces that it is to report: those of which it is the first rank, and
// not of their parents.
func (d *Dissection) takeShare(link *message.Link, threads int) (own []*piece, cancelled bool) {
	rank, outer := link.Rank(), d.ctx
	var descend func(w *task.Worker, pieces []piece, lo, hi, reporter int)
	descend = func(w *task.Worker, pieces []piece, lo, hi, reporter int) {
		if len(pieces) == 0 || rank < lo || rank >= hi || d.ctx.Err() != nil || d.beaten.Load() {
			return
		}
		for i := 0; i < len(pieces) && rank == lo && lo > reporter; i++ {
			own = append(own, &pieces[i])
		}
		switch first := &pieces[0]; {
		case hi-lo == 1:
			d.dissectAll(w, pieces)
		case len(pieces) > 1:
			size := int(pieces[len(pieces)-1].hi - first.lo)
			half := 1 + sort.Search(len(pieces)-2, func(i int) bool { return int(pieces[i+1].lo+pieces[i+1].hi-2*first.lo) > size })
			middle := lo + (2*(hi-lo)*int(pieces[half].lo-first.lo)+size)/(2*size)
			descend(w, pieces[:half], lo, max(lo+1, middle), lo)
			descend(w, pieces[half:], min(middle, hi-1), hi, lo)
		case d.divide(w, first):
			descend(w, first.children, lo, hi, lo)
		case rank == lo:
			d.orderLeaf(w, first)
		}
	}
	_ = link.Beside(outer, func(ctx context.Context) { // the link keeps its error
		d.ctx = ctx
		task.Run(threads, func(w *task.Worker) { descend(w, d.root.children, 0, link.Size(), 0) })
		cancelled = ctx.Err() != nil
	})
	d.ctx = outer
	return own, cancelled
}

// carryPiece packs a piece, with its part of the draft, or unpacks it to its place in the tree. What later ranks have made of
// some of its descendants follows in their reports.
func (d *Dissection) carryPiece(c *message.Parcel, p *piece) {
	var place symbolic.Range
	if !c.Reads() {
		place = symbolic.Range{Lo: p.lo, Hi: p.hi}
	}
	if message.Value(c, &place); c.Reads() {
		for p = &d.root; p.children != nil; {
			p = &p.children[sort.Search(len(p.children), func(i int) bool { return p.children[i].hi > place.Lo })]
		}
	}
	for _, all := range [][]int32{d.draft.Perm, d.draft.Parent, d.draft.Counts} {
		part := all[place.Lo:place.Hi]
		if message.List(c, &part); c.Reads() {
			copy(all[place.Lo:], part)
		}
	}
	p.carry(c)
}

func (p *piece) carry(c *message.Parcel) {
	head := struct {
		lo, hi          int32
		effort          task.Effort
		leaf            symbolic.Range
		counted         bool
		roots, children int
	}{p.lo, p.hi, p.effort, p.leaf.Range, p.leaf.Counted, len(p.leaf.Roots), len(p.children)}
	if message.Value(c, &head); c.Reads() {
		*p = piece{lo: head.lo, hi: head.hi, effort: head.effort, children: slices.Grow([]piece(nil), head.children)[:head.children],
			leaf: symbolic.Leaf{Range: head.leaf, Counted: head.counted, Roots: make([]symbolic.Root, head.roots)}}
	}
	for i := range p.leaf.Roots {
		root := &p.leaf.Roots[i]
		message.Value(c, &root.Column)
		if message.List(c, &root.Reaches); c.Reads() {
			root.Reaches = slices.Clone(root.Reaches)
		}
	}
	for i := range p.children {
		p.children[i].carry(c)
	}
}
