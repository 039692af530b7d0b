package mindegree

// The elimination knows its own tree and column counts: a step's columns form a chain, their last reaches the members
// of the step's element, and its parent is the first of those to be eliminated.

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A step eliminates the order up to its end.
type step struct {
	end, later int32 // later is the weight of its element
	// The parent is so many columns into a later step. An element that no pivot absorbs leaves it unknown until the end.
	parent, offset int32
}

const noParent, unknown = -1, -2

type forest struct {
	exact  bool // every vertex was eliminated by a step
	weight []int32
	steps  []step
	rims   []int32 // for each root that reaches the halo: its step, the number of those vertices, and the vertices

	parents, post, start []int32 // by step
}

func (f *forest) reset(g *graph.Graph) {
	f.exact, f.weight, f.steps, f.rims = true, g.Weight, graph.Sized(f.steps, g.Len())[:0], f.rims[:0]
}

// addRim lists the vertices of a new element that lies in the halo.
func (s *Solver) addRim(members []int32) {
	if at := len(s.rims) + 1; len(members) > 0 {
		s.rims = append(s.rims, int32(len(s.steps)), 0)
		for _, v := range members {
			s.rims = append(s.rims, v)
			for u := s.ring[v]; u != v; u = s.ring[u] {
				s.rims = append(s.rims, u)
			}
		}
		s.rims[at] = int32(len(s.rims) - at - 1)
	}
}

// findParents settles the unknown ones. It spoils the rings.
func (s *Solver) findParents() {
	position := graph.Filled(s.ring, len(s.ring), math.MaxInt32)
	s.start = graph.Sized(s.start, len(s.order))
	stepAt, step := s.start, int32(0)
	for k, v := range s.order {
		if int32(k) == s.steps[step].end {
			step++
		}
		position[v], stepAt[k] = int32(k), step
	}
	for _, e := range s.created {
		element := &s.nodes[e]
		if own := &s.steps[element.elements]; own.parent == unknown {
			first := int32(math.MaxInt32)
			for _, v := range s.members[element.at : element.at+element.size] {
				first = min(first, position[v])
			}
			own.parent, own.offset = stepAt[first], first-s.steps[stepAt[first]-1].end
		}
	}
}

func (s *Solver) columns(step int32) []int32 {
	if step == 0 {
		return s.order[:s.steps[0].end]
	}
	return s.order[s.steps[step-1].end:s.steps[step].end]
}

// Write puts the last elimination, which had one class, into a draft from column lo on, in postorder.
// Its vertex v is vertex names[v] there.
func (s *Solver) Write(d *symbolic.Draft, lo int32, names []int32) symbolic.Leaf {
	leaf := symbolic.Leaf{Range: symbolic.Range{Lo: lo, Hi: lo + int32(len(s.order))}, Counted: s.exact}
	if !s.exact {
		for k, v := range s.order {
			d.Perm[int(lo)+k] = names[v]
		}
		return leaf
	}
	s.findParents()
	n := len(s.steps)
	s.parents, s.post, s.start = graph.Sized(s.parents, n), graph.Sized(s.post, n), graph.Sized(s.start, n)
	for i, step := range s.steps {
		s.parents[i] = step.parent
	}
	symbolic.Postorder(s.post, s.parents, s.start)
	k := leaf.Hi
	for _, i := range slices.Backward(s.post) {
		step, parent := s.steps[i], int32(noParent)
		if step.parent != noParent {
			parent = s.start[step.parent] + step.offset
		}
		count := step.later
		for _, v := range slices.Backward(s.columns(i)) {
			k, count = k-1, count+s.weight[v]
			d.Perm[k], d.Parent[k], d.Counts[k], parent = names[v], parent, count, k
		}
		s.start[i] = k
	}
	for rims := slices.Clone(s.rims); len(rims) > 0; rims = rims[2+rims[1]:] {
		rim := rims[2:][:rims[1]]
		for i, v := range rim {
			rim[i] = names[v]
		}
		leaf.Roots = append(leaf.Roots, symbolic.Root{Column: s.start[rims[0]] + int32(len(s.columns(rims[0]))) - 1, Reaches: rim})
	}
	return leaf
}
