package symbolic

import "github.com/tacho-solver/tacho/internal/hugepage"

// Relaxed supernodes, after Ashcraft and Grimes (1989). A child joins its parent when the explicit zeros that the
// joint front stores cost less than the front and the extend-add that it saves. Any child may join, not only the last.
//
// Costs are in cycles, fitted offline. They never come from the machine model: the bits would depend on a timing.
const (
	frontCost  = 1400.0 // the fixed work of one front, in a factorization and a solve
	extendCost = 0.3    // for each entry of the square of an update
	zeroCost   = 8.0    // a stored zero is first touched, written, and read twice by a solve
	flopCost   = 0.08
)

// A merger grows a supernode at each column, from the leaves up.
type merger struct {
	*Elimination
	pivots []int32
	zeros  []float32
	joined []bool // the column's supernode is part of its parent's
}

func (g *merger) tryJoin(child, parent int32) {
	if g.isKept(parent) && !g.isKept(child) {
		return
	}
	k, m := float64(g.pivots[child]), float64(g.Counts[child]-1)
	front := float64(g.pivots[parent] + g.Counts[parent] - 1)
	added := k * (front - m)
	zeros := added + float64(g.zeros[child]+g.zeros[parent])
	if added > 0 && zeros*zeroCost+added*(front+m+k)*flopCost > frontCost+extendCost*m*m {
		return
	}
	g.joined[child], g.zeros[parent] = true, float32(zeros)
	g.pivots[parent] += g.pivots[child]
}

func (g *merger) joinAll() {
	n := len(g.Parent)
	// A column's children form a list that starts with the one of the longest front, whose joining adds fewest zeros.
	head, next := hugepage.Make[int32](n), hugepage.Make[int32](n)
	for j := range head {
		head[j], g.pivots[j] = -1, 1
	}
	for j := range int32(n) {
		for child := head[j]; child >= 0; child = next[child] {
			g.tryJoin(child, j)
		}
		p := g.Parent[j]
		if p < 0 {
			continue
		}
		if h := head[p]; h >= 0 && g.Counts[h] > g.Counts[j] {
			next[j], next[h] = next[h], j
		} else {
			next[j], head[p] = h, j
		}
	}
}

// amalgamate returns the supernodes of e, with Perm, First, Parent and RelStart.
func amalgamate(e *Elimination) *Tree {
	n := len(e.Parent)
	g := merger{e, hugepage.Make[int32](n), hugepage.Make[float32](n), make([]bool, n)}
	g.joinAll()

	count := 0
	for _, joined := range g.joined {
		if !joined {
			count++
		}
	}
	t := &Tree{Perm: hugepage.Make[int32](n), First: make([]int32, count+1), Parent: make([]int32, count), RelStart: make([]int, count+1)}
	supernode, s := hugepage.Make[int32](n), int32(0)
	for _, j := range e.Post {
		if !g.joined[j] {
			supernode[j] = s
			t.First[s+1], t.RelStart[s+1] = t.First[s]+g.pivots[j], t.RelStart[s]+int(e.Counts[j])-1
			s++
		}
	}
	end := append([]int32(nil), t.First[1:]...)
	for j := n - 1; j >= 0; j-- {
		switch p := e.Parent[j]; {
		case g.joined[j]:
			supernode[j] = supernode[p]
		case p >= 0:
			t.Parent[supernode[j]] = supernode[p]
		default:
			t.Parent[supernode[j]] = -1
		}
		end[supernode[j]]--
		t.Perm[end[supernode[j]]] = e.Perm[j]
	}
	return t
}
