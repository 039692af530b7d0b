package symbolic

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Relaxed supernodes, after Ashcraft and Grimes (1989). A child joins its parent when the explicit zeros that the
// joint front stores cost less than the front and the extend-add that it saves. Any child may join, not only the last.
//
// Costs are in cycles, fitted offline. They never come from the machine model: the bits would depend on a timing.
const (
	frontCost  = 1000.0 // the fixed work of one front, in a factorization and a solve
	extendCost = 0.3    // for each entry of the square of an update
	zeroCost   = 16.0   // a stored zero is first touched, written, and read twice by a solve
	flopCost   = 0.08
)

// A merger grows a supernode at each column, from the leaves up.
type merger struct {
	*Elimination
	pivots []int32
	zeros  []float32
	joined []bool // the column's supernode is part of its parent's
	// A column's children form a list that starts with the one of the longest front, whose joining adds fewest zeros.
	head, next []int32
}

func (g *merger) tryJoin(child, parent int32) {
	if g.isKept(parent) && !g.isKept(child) || g.Stage != nil && g.Stage[child] != g.Stage[parent] {
		return
	}
	k, m := float64(g.pivots[child]), float64(g.Counts[child]-1)
	front := float64(g.pivots[parent] + g.Counts[parent] - 1)
	added := k * (front - m)
	zeros := added + float64(g.zeros[child]+g.zeros[parent])
	if added > 0 && (g.Tied == nil || !g.Tied[child]) && zeros*zeroCost+added*(front+m+k)*flopCost > frontCost+extendCost*m*m {
		return
	}
	g.joined[child], g.zeros[parent] = true, float32(zeros)
	g.pivots[parent] += g.pivots[child]
}

// joinAll returns two workspaces that it has done with. Segments of the postorder run side by side, but for the columns
// that have descendants in an earlier one, and the links to those.
func (g *merger) joinAll(threads int) (_, _ []int32) {
	const shared = 0 // pivots, until the column's turn
	n := len(g.Parent)
	g.head, g.next = graph.Pair[int32](n)
	task.Chunks(threads, n, columnsPerTask, func(_, lo, hi int) {
		for j := lo; j < hi; j++ {
			g.head[j], g.pivots[j], g.zeros[j] = -1, 1, 0
		}
	})
	for end := columnsPerTask; end < n; end += columnsPerTask {
		for j := g.Parent[g.Post[end-1]]; j >= 0 && g.pivots[j] != shared; j = g.Parent[j] {
			g.pivots[j] = shared
		}
	}
	waiting := make([][]int32, n/columnsPerTask+1)
	task.Chunks(threads, n, columnsPerTask, func(_, lo, hi int) {
		var left []int32
		for _, j := range g.Post[lo:hi] {
			if p := g.Parent[j]; g.pivots[j] == shared || p >= 0 && g.pivots[p] == shared {
				left = append(left, j)
			} else {
				g.visit(j)
			}
		}
		waiting[lo/columnsPerTask] = left
	})
	for _, j := range slices.Concat(waiting...) {
		g.pivots[j] = 1
		g.visit(j)
	}
	return g.head, g.next
}

// visit lets the children of j join it, and lists it among those of its parent.
func (g *merger) visit(j int32) {
	head, next := g.head, g.next
	for child := head[j]; child >= 0; child = next[child] {
		g.tryJoin(child, j)
	}
	p := g.Parent[j]
	if p < 0 {
		return
	}
	if h := head[p]; h >= 0 && g.Counts[h] > g.Counts[j] {
		next[j], next[h] = next[h], j
	} else {
		next[j], head[p] = h, j
	}
}

// amalgamate returns the supernodes of e, with Perm, First, Parent and RelStart.
func amalgamate(e *Elimination, threads int) *Tree {
	n := len(e.Parent)
	g := merger{Elimination: e, pivots: graph.Raw(n), zeros: memory.Raw[float32](n), joined: make([]bool, n)}
	supernode, end := g.joinAll(threads)

	t, tops := g.number(supernode, threads)
	copy(end, t.First[1:])
	for j := n - 1; j >= 0; j-- {
		s := supernode[max(int32(j), e.Parent[j]&-bit(g.joined[j]))] // a branch would be unpredictable
		supernode[j] = s
		end[s]--
		t.Perm[end[s]] = e.Perm[j]
	}
	task.Chunks(threads, len(tops), columnsPerTask, func(_, lo, hi int) {
		for s := lo; s < hi; s++ {
			if t.Parent[s] = e.Parent[tops[s]]; t.Parent[s] >= 0 {
				t.Parent[s] = supernode[t.Parent[s]]
			}
		}
	})
	return t
}

func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// number returns the tree with its sizes, and the last column of each supernode, which it numbers in postorder.
func (g *merger) number(supernode []int32, threads int) (t *Tree, tops []int32) {
	n := len(g.Post)
	found := make([][]int32, n/columnsPerTask+1)
	task.Chunks(threads, n, columnsPerTask, func(_, lo, hi int) {
		list, count := make([]int32, hi-lo), int32(0)
		for _, j := range g.Post[lo:hi] {
			list[count] = j
			count += 1 - bit(g.joined[j])
		}
		found[lo/columnsPerTask] = list[:count]
	})
	tops = slices.Concat(found...)
	t = &Tree{Perm: graph.Raw(n), First: make([]int32, len(tops)+1), Parent: make([]int32, len(tops)), RelStart: make([]int, len(tops)+1)}
	for s, j := range tops {
		supernode[j], t.First[s+1], t.RelStart[s+1] = int32(s), t.First[s]+g.pivots[j], t.RelStart[s]+int(g.Counts[j])-1
		if g.Stage != nil {
			t.Stage = append(t.Stage, g.Stage[j])
		}
	}
	return t, tops
}
