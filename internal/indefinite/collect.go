package indefinite

import (
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/task"
)

// collect makes a factor of the units' records. If the pivots came as in the run before, only D is new.
func (f *Factorizer[T]) collect() {
	changed := f.labels == nil
	for i := range f.units {
		u := &f.units[i]
		changed = changed || u.panels.changed() || u.labels.changed()
		f.outcome.Delays += u.outcome.Delays
		f.outcome.Zeros += u.outcome.Zeros
		f.outcome.Replaced += u.outcome.Replaced
	}
	if changed {
		f.rebuild()
	}
	d, number := &f.diagonal, newNumber[T]()
	task.Chunks(f.threads, len(f.labels), rowsPerTask, func(_, lo, hi int) {
		for k := lo; k < hi; k++ {
			d.Inverse[k], d.Coupling[k] = f.byLabel.Inverse[f.labels[k]], f.byLabel.Coupling[f.labels[k]]
			d.Scale[k] = number.fromReal(f.scaling.scale[f.factor.Perm[k]])
		}
	})
}

func (f *Factorizer[T]) rebuild() {
	b := newTreeBuilder(f.tree)
	blocks := make([][]T, 0, f.tree.Len())
	for i := range f.units {
		u := &f.units[i]
		b.addUnit(u.Top, u.panels.now, u.labels.now)
		blocks = append(blocks, u.blocks...)
	}
	b.link()
	layout := supernodal.NewLayout(b.Tree, f.kernels.Lanes)
	for i := range layout.Panels {
		layout.Panels[i].Block, layout.Panels[i].Offset = int32(i), 0
	}
	f.labels = b.pivots
	f.factor = supernodal.NewSolver(&supernodal.Store[T]{Layout: layout, Kernels: f.kernels, Blocks: blocks}, f.Threads)
	f.factor.Diagonal = &f.diagonal
}

// A treeBuilder makes the tree of the pivots as they were taken. A front whose rows changed places after a panel was
// stored becomes a chain of supernodes, one for each panel, so that no stored column has to move.
type treeBuilder struct {
	*symbolic.Tree
	analysis *symbolic.Tree
	pivots   []int32   // their labels
	front    []int32   // of each supernode: the one of the analysis that it came from
	summed   [][]int32 // of each supernode: the labels of its pivots and its other fully summed rows
	head     []int32   // of each supernode of the analysis: the first of its chain
}

func newTreeBuilder(analysis *symbolic.Tree) *treeBuilder {
	count := analysis.Len() + analysis.Len()/16
	return &treeBuilder{
		Tree:     &symbolic.Tree{First: make([]int32, 1, count+1)},
		analysis: analysis, pivots: make([]int32, 0, len(analysis.Perm)), head: make([]int32, 0, analysis.Len()),
		front: make([]int32, 0, count), summed: make([][]int32, 0, count),
	}
}

func (b *treeBuilder) addUnit(top bool, panels []record, labels []int32) {
	lo := int32(len(b.front))
	for _, p := range panels {
		if s := int32(len(b.front)); !p.continues {
			if int(p.front) == len(b.head) {
				b.head = append(b.head, s)
			}
			if top {
				b.Units = append(b.Units, symbolic.Unit{Lo: s, Hi: s + 1, Top: true})
			}
			b.First, b.front, b.summed = append(b.First, 0), append(b.front, p.front), append(b.summed, labels[:p.labels])
		}
		b.pivots, labels = append(b.pivots, labels[:p.pivots]...), labels[p.labels:]
		b.First[len(b.front)] = int32(len(b.pivots))
	}
	if !top {
		b.Units = append(b.Units, symbolic.Unit{Lo: lo, Hi: int32(len(b.front))})
	}
}

// link finds each supernode's parent, and the places of its later columns there.
func (b *treeBuilder) link() {
	b.Perm, b.Parent, b.RelStart = make([]int32, len(b.pivots)), make([]int32, len(b.front)), make([]int, len(b.front)+1)
	for k, label := range b.pivots {
		b.Perm[k] = b.analysis.Perm[label]
	}
	for s, front := range b.front {
		switch parent := b.analysis.Parent[front]; {
		case s+1 < len(b.front) && b.front[s+1] == front:
			b.Parent[s] = int32(s + 1)
		case parent >= 0:
			b.Parent[s] = b.head[parent]
		default:
			b.Parent[s] = -1
		}
		b.RelStart[s+1] = b.RelStart[s] + len(b.summed[s]) - int(b.First[s+1]-b.First[s]) + len(b.analysis.InParent(front))
	}
	b.LinkChildren()
	b.Rel = make([]int32, b.RelStart[b.Len()])
	place := make([]int32, len(b.pivots))
	for s := range int32(b.Len()) {
		for j, label := range b.summed[s] {
			place[label] = int32(j)
		}
		for _, c := range b.Children(s) {
			b.locate(c, s, place)
		}
	}
}

// locate fills in where the later columns of c are in its parent s, given the places of the fully summed rows of s.
func (b *treeBuilder) locate(c, s int32, place []int32) {
	rel, left := b.InParent(c), b.summed[c][b.First[c+1]-b.First[c]:]
	for j, label := range left {
		rel[j] = place[label]
	}
	rel = rel[len(left):]
	first, summed := b.analysis.First[b.front[s]], int32(len(b.summed[s]))
	own := b.analysis.First[b.front[s]+1] - first
	for j, planned := range b.analysis.InParent(b.front[c]) {
		switch {
		case b.front[c] == b.front[s]:
			rel[j] = summed + int32(j)
		case planned < own:
			rel[j] = place[first+planned]
		default:
			rel[j] = summed + planned - own
		}
	}
}
