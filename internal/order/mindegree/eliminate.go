package mindegree

// The inner loops select by masks and conditional moves: their branches would be unpredictable.

import (
	"math/bits"

	"github.com/tacho-solver/tacho/internal/graph"
)

// eliminate turns the variable p into an element, and updates the variables in it.
func (s *Solver) eliminate(p int32) {
	s.emit(p)
	s.remaining -= s.nodes[p].weight
	s.nodes[p].weight = 0
	clique := s.gather(p)
	s.work, s.updates = s.work+1, s.updates+len(clique)
	s.measureElements(clique)
	s.finish(p, clique, s.updateLists(p, clique))
}

// gather collects the neighbours of p, past the end of members, and absorbs the elements that led to them.
func (s *Solver) gather(p int32) []int32 {
	nodes, pivot := s.nodes, &s.nodes[p]
	list := s.lists[pivot.at : pivot.at+pivot.size]
	// Each member weighs at least 1, so the degree bounds their number.
	s.reserve(int(pivot.degree) + 1)
	clique, size := s.members[len(s.members):cap(s.members)], 0
	for _, e := range list[:pivot.elements] {
		element := &nodes[e]
		size = collect(nodes, s.members[element.at:element.at+element.size], clique, size)
		element.degree, s.steps[element.elements].parent = 0, int32(len(s.steps))
	}
	return clique[:collect(nodes, list[pivot.elements:], clique, size)]
}

// collect adds to a clique of the given size the variables that it lacks, and returns its new size.
func collect(nodes []node, variables, clique []int32, size int) int {
	for _, v := range variables {
		x := &nodes[v]
		negated := -x.weight
		clique[size], x.weight = v, min(negated, x.weight)
		size += int(uint32(negated) >> 31)
	}
	return size
}

// measureElements finds, for each element that meets the clique, its weight outside the clique.
func (s *Solver) measureElements(clique []int32) {
	nodes, lists, mark := s.nodes, s.lists, s.newMark()
	for _, v := range clique {
		x := &nodes[v]
		unlink(nodes, x)
		negated := x.weight
		for _, e := range lists[x.at : x.at+x.elements] {
			element := &nodes[e]
			outside, whole := element.weight, element.degree
			if element.mark != mark {
				outside = whole
			}
			element.weight, element.mark = outside+negated, mark
		}
	}
}

// updateLists prunes the list of each variable in the clique, adds p to it, and bounds its degree outside the
// clique. An element with nothing outside is absorbed; a variable with nothing outside is eliminated with p,
// at no cost in fill. It returns the weight of the variables that remain.
func (s *Solver) updateLists(p int32, clique []int32) (weight int32) {
	s.growTable(len(clique))
	for _, v := range clique {
		x := &s.nodes[v]
		list := s.lists[x.at : x.at+x.size]
		s.work += len(list)
		elements, degree, hash := prune(s.nodes, list[:x.elements], list, 0)
		kept, more, rest := prune(s.nodes, list[x.elements:], list, elements)
		if v < s.eligible && (kept == 0 && s.reachesNoMore(v, p) || s.overrun && (kept > longList || len(clique) > wideElement)) {
			if kept == 0 {
				s.emit(v)
			} else {
				s.setAside(v)
			}
			s.remaining += x.weight
			x.weight = 0
			continue
		}
		// The list lost p, or an element that p absorbed, so it has room for p at its front.
		list[kept] = list[elements]
		list[elements] = list[0]
		list[0] = p
		x.elements, x.size, x.degree = int32(elements+1), int32(kept+1), int32(min(int(x.degree), degree+more))
		weight -= x.weight
		s.mergeTwin(p, v, uint32(hash+rest))
	}
	return weight
}

// prune appends to a list of the given size the entries that weigh anything outside the clique. It returns the new
// size, and the sums of their weights and of their numbers.
func prune(nodes []node, entries, list []int32, size int) (_, weight, hash int) {
	for _, e := range entries {
		outside := int(nodes[e].weight)
		keep := -outside >> 63
		list[size] = e
		size, weight, hash = size-keep, weight+outside&keep, hash+int(e)&keep
	}
	return size, weight, hash
}

// A hashed variable is in the table for the one step of its pivot, so the table is never cleared.
type hashed struct {
	pivotPlusOne, variable int32
	hash                   uint32
}

// tableRoom slots for each variable make a collision rare.
const tableRoom = 8

func (s *Solver) growTable(variables int) {
	if size := tableRoom * variables; size > len(s.table) {
		s.table = graph.Sized(s.table, 1<<bits.Len(uint(size-1)))
		clear(s.table)
	}
}

// mergeTwin merges into v the earlier variable of the clique that has the same list, if there is one.
// That the last of a set leads it breaks later ties better on grids.
func (s *Solver) mergeTwin(p, v int32, hash uint32) {
	table, nodes := s.table, s.nodes
	slot := int(uint64(hash*0x9e3779b1) * uint64(len(table)) >> 32)
	for ; table[slot].pivotPlusOne == p+1; slot = (slot + 1) & (len(table) - 1) {
		if twin := table[slot].variable; table[slot].hash == hash && s.areTwins(twin, v) {
			x, y := &nodes[v], &nodes[twin]
			x.weight, x.degree, y.weight = x.weight+y.weight, min(x.degree, y.degree), 0
			s.ring[twin], s.ring[v] = s.ring[v], s.ring[twin]
			if s.reaches != nil {
				s.reaches[v] |= s.reaches[twin]
			}
			break
		}
	}
	table[slot] = hashed{p + 1, v, hash}
}

// areTwins compares the lists of two variables of the clique, by marking the entries of one.
func (s *Solver) areTwins(u, v int32) bool {
	nodes := s.nodes
	x, y := &nodes[u], &nodes[v]
	if x.size != y.size || x.elements != y.elements || !s.sameClass(u, v) {
		return false
	}
	a, b := s.lists[x.at+1:x.at+x.size], s.lists[y.at+1:y.at+y.size]
	if len(a) < 2 { // the hash is the entry
		return true
	}
	mark, differs := s.newMark(), uint32(0)
	for _, entry := range a {
		nodes[entry].mark = mark
	}
	for _, entry := range b {
		differs |= nodes[entry].mark ^ mark
	}
	return differs == 0
}

// finish completes the degrees with the clique's own weight, queues its variables, and stores it as element p.
func (s *Solver) finish(p int32, clique []int32, weight int32) {
	size, first := 0, s.halo
	for _, v := range clique {
		clique[size] = v
		size += int(uint32(s.nodes[v].weight) >> 31)
	}
	for _, v := range clique[:size] {
		x := &s.nodes[v]
		x.weight = -x.weight
		x.degree, first = min(x.degree+weight, s.remaining)-x.weight, min(first, v)
		degree, joined := x.degree, weight-x.weight
		if s.reaches != nil {
			s.reaches[v] |= s.reaches[p]
			degree, joined = degree+s.denseNeighbours(v), joined+s.denseNeighbours(p)
		}
		if v < s.eligible {
			s.enqueue(v, score(degree, x.weight, joined))
		}
	}
	s.nodes[p] = node{at: int32(len(s.members)), size: int32(size), elements: int32(len(s.steps)), degree: weight}
	s.members, s.created = s.members[:len(s.members)+size], append(s.created, p)
	own := step{end: int32(len(s.order)), later: weight, parent: unknown}
	if first == s.halo {
		own.parent = noParent
		s.addRim(clique[:size])
	}
	s.steps = append(s.steps, own)
}
