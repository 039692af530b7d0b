package frontal

import (
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// collect makes a factor of the units' records. If the pivots came as in the last factor, only D is new.
func (f *Factorizer[T]) collect() {
	changed := f.sumOutcomes()
	if f.Form == General && f.Outcome.Zeros > 0 {
		return
	}
	if changed {
		f.rebuild()
	} else if f.revision != nil {
		f.gatherRevised()
		return
	}
	f.GatherDiagonal()
}

// sumOutcomes adds those of the units, and reports whether the pivots are not those of the last factor.
func (f *Factorizer[T]) sumOutcomes() (changed bool) {
	changed = f.labels == nil
	for i := range f.units {
		u := &f.units[i]
		changed = changed || !f.revision.Skips(u.Unit) && u.tape.changed()
		f.Outcome.Delays += u.outcome.Delays
		f.Outcome.Zeros += u.outcome.Zeros
		f.Outcome.Replaced += u.outcome.Replaced
	}
	return changed
}

// GatherDiagonal sets the factor's S and D.
func (f *Factorizer[T]) GatherDiagonal() {
	if f.UsefulThreads == 1 && f.Remote == nil {
		f.gatherPivots(0, 0, len(f.labels))
	} else { // a back end has no labels, and nothing spoils its diagonal
		task.Chunks(f.UsefulThreads, len(f.labels), rowsPerTask, f.gatherPivots)
	}
}

// rowsPerTask repay the waking of a thread.
const rowsPerTask = 16 << 10

func (f *Factorizer[T]) gatherPivots(_, lo, hi int) {
	for k := lo; k < hi; k++ {
		if f.Diagonal.Inverse[k] = f.byLabel.Inverse[f.labels[k]]; f.Form != General {
			f.Diagonal.Coupling[k] = f.byLabel.Coupling[f.labels[k]]
		}
	}
	for _, side := range f.sides {
		for k, i := range side.Factor.Perm[lo:hi] {
			side.Diagonal.Scale[lo+k] = f.workers[0].FromReal(side.Scale[i])
		}
	}
}

func (f *Factorizer[T]) rebuild() {
	var trees [2]*symbolic.Tree
	task.For(f.UsefulThreads, len(f.sides), func(_, i int) { trees[i] = f.sides[i].buildTree() })
	layout := supernodal.NewLayout(trees[0], f.store.Lanes)
	panels, blocks := layout.Panels, int32(len(f.units)) // the units' own blocks come first
	for i := range f.units {
		for j, r := range f.units[i].panels {
			if panels[j].Block, panels[j].Offset = int32(i), r.offset; r.chunk > 0 {
				panels[j].Block = blocks + r.chunk - 1
			}
		}
		panels, blocks = panels[len(f.units[i].panels):], blocks+int32(len(f.units[i].more))
	}
	for i, side := range f.sides {
		store := &supernodal.Store[T]{Layout: layout.On(trees[i]), Kernels: f.store.Kernels, Blocks: make([][]T, len(f.units), blocks), Unconjugated: f.store.Unconjugated}
		for u := range side.units {
			store.Blocks[u], store.Blocks = *side.units[u].block, append(store.Blocks, side.units[u].more...)
		}
		if side.region != nil {
			store.Page(side.region, len(f.units), f.Form == General)
		}
		side.Factor.Close()
		side.Factor = supernodal.NewSolver(store, f.Threads)
		side.Factor.Diagonal = &side.Diagonal
	}
	if f.Form == General {
		f.Factor.Twin, f.twin.Factor.Twin = f.twin.Factor, f.Factor
	}
}

func (f *Factorizer[T]) buildTree() *symbolic.Tree {
	count := 0
	for i := range f.units {
		count += len(f.units[i].panels)
	}
	b := newTreeBuilder(f.store.Layout, count)
	for i := range f.units {
		u := &f.units[i]
		u.firstPivot = len(b.pivots)
		b.addUnit(u.Unit, u.node, u.panels, u.labels)
		u.endPivot = len(b.pivots)
		u.tape.keep()
	}
	b.link()
	f.labels = b.pivots
	return b.Tree
}

// A treeBuilder makes the tree of the pivots as they were taken. Rows change places after a panel is stored, so each
// panel is a supernode, and no stored column has to move. Its front is its pivots, the later columns of the planned
// panel, and the fully summed rows that it left.
type treeBuilder struct {
	*symbolic.Tree
	plan   *supernodal.Layout
	pivots []int32   // their labels
	node   []int32   // of each supernode: the planned panel that it came from
	origin []int32   // the supernode of that
	summed [][]int32 // the labels of its pivots and its other fully summed rows
	head   []int32   // of each supernode of the analysis: the first of its chain
}

func newTreeBuilder(plan *supernodal.Layout, count int) *treeBuilder {
	return &treeBuilder{
		Tree: &symbolic.Tree{First: make([]int32, 1, count+1)},
		plan: plan, pivots: make([]int32, 0, len(plan.Perm)), head: make([]int32, 0, plan.Len()),
		node: make([]int32, 0, count), origin: make([]int32, 0, count), summed: make([][]int32, 0, count),
	}
}

func (b *treeBuilder) addUnit(u symbolic.Unit, node int32, panels []record, labels []int32) {
	lo := int32(len(b.node))
	for _, p := range panels {
		s := int32(len(b.node))
		if p.node == b.plan.PanelStart[len(b.head)] {
			b.head = append(b.head, s)
		}
		if u.Top {
			b.Units = append(b.Units, symbolic.Unit{Lo: s, Hi: s + 1, Top: true})
		}
		b.node, b.origin, b.summed = append(b.node, p.node), append(b.origin, int32(len(b.head)-1)), append(b.summed, labels[:p.labels])
		b.pivots, labels = append(b.pivots, labels[:p.pivots]...), labels[p.labels:]
		b.First = append(b.First, int32(len(b.pivots)))
	}
	if !u.Top && node == b.plan.PanelStart[u.Lo] {
		b.Units = append(b.Units, symbolic.Unit{Lo: lo})
	}
	b.Units[len(b.Units)-1].Hi = int32(len(b.node))
}

// link finds each supernode's parent, and the places of its later columns there.
func (b *treeBuilder) link() {
	b.Perm, b.Parent, b.RelStart = make([]int32, len(b.pivots)), make([]int32, len(b.node)), make([]int, len(b.node)+1)
	for k, label := range b.pivots {
		b.Perm[k] = b.plan.Perm[label]
	}
	for s, origin := range b.origin {
		switch parent := b.plan.Parent[origin]; {
		case s+1 < len(b.origin) && b.origin[s+1] == origin:
			b.Parent[s] = int32(s + 1)
		case parent >= 0:
			b.Parent[s] = b.head[parent]
		default:
			b.Parent[s] = -1
		}
		b.RelStart[s+1] = b.RelStart[s] + len(b.summed[s]) - int(b.First[s+1]-b.First[s]) + int(b.plan.Panels[b.node[s]].M)
	}
	b.LinkChildren()
	b.Rel = make([]int32, b.RelStart[b.Len()])
	place := make([]int32, len(b.plan.Perm))
	for s := range int32(b.Len()) {
		children := b.Children(s)
		if len(children) == 0 {
			continue
		}
		pivots := b.First[s+1] - b.First[s]
		for j, label := range b.summed[s] {
			if place[label] = int32(j); int32(j) >= pivots {
				place[label] += b.plan.Panels[b.node[s]].M
			}
		}
		for _, c := range children {
			b.locate(c, s, place)
		}
	}
}

// locate fills in where the later columns of c are in its parent s, given the places of the fully summed rows of s.
func (b *treeBuilder) locate(c, s int32, place []int32) {
	p, later := &b.plan.Panels[b.node[s]], b.plan.Panels[b.node[c]].M
	rel, own, pivots := b.InParent(c), place[p.First:][:p.K], b.First[s+1]-b.First[s]
	for j, label := range b.summed[c][b.First[c+1]-b.First[c]:] {
		rel[int(later)+j] = place[label]
	}
	var planned []int32
	if b.origin[c] != b.origin[s] {
		planned = b.plan.InParent(b.origin[c])
	} else if b.node[c] == b.node[s] {
		own = nil
	}
	for j := range later {
		column := j
		if planned != nil {
			column = planned[j]
		}
		if rel[j] = pivots + column - int32(len(own)); int(column) < len(own) {
			rel[j] = own[column]
		}
	}
}
