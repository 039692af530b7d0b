package mindegree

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
	widest := s.measureElements(clique)
	clique, weight := s.updateLists(p, clique)
	s.advanceStamp(widest + 1)
	s.mergeTwins(clique)
	s.finish(p, clique, weight)
}

// gather collects the neighbours of p, past the end of members, and absorbs the elements that led to them.
func (s *Solver) gather(p int32) []int32 {
	nodes, pivot := s.nodes, &s.nodes[p]
	list := s.lists[pivot.at : pivot.at+pivot.size]
	// Each member weighs at least 1, so the degree bounds their number.
	s.reserve(int(pivot.degree))
	clique := s.members[len(s.members):]
	for k := int32(0); k <= pivot.elements; k++ {
		variables := list[pivot.elements:]
		if k < pivot.elements {
			e := &nodes[list[k]]
			variables, e.outside = s.members[e.at:e.at+e.size], 0
		}
		for _, v := range variables {
			if x := &nodes[v]; x.weight > 0 {
				x.weight = -x.weight
				clique = append(clique, v)
				if v < s.eligible {
					s.queue.remove(nodes, x)
				}
			}
		}
	}
	s.work++
	return clique
}

// measureElements finds, for each element that meets the clique, its weight outside the clique.
// It returns a bound on these weights.
func (s *Solver) measureElements(clique []int32) (widest int32) {
	nodes, lists, stamp := s.nodes, s.lists, s.stamp
	for _, v := range clique {
		x := &nodes[v]
		weight := -x.weight
		for _, e := range lists[x.at : x.at+x.elements] {
			element := &nodes[e]
			if element.outside >= stamp {
				element.outside -= weight
			} else if element.outside != 0 {
				element.outside = stamp + element.degree - weight
				widest = max(widest, element.degree)
			}
		}
	}
	return widest
}

// updateLists prunes the list of each variable in the clique, adds p to it, and bounds its degree outside the
// clique. An element with nothing outside is absorbed; a variable with nothing outside is eliminated with p,
// at no cost in fill. It returns the variables that remain, and their weight.
func (s *Solver) updateLists(p int32, clique []int32) (rest []int32, weight int32) {
	nodes, stamp := s.nodes, s.stamp
	rest = clique[:0]
	for _, v := range clique {
		x := &nodes[v]
		list := s.lists[x.at : x.at+x.size]
		s.work += len(list)
		var degree, hash, kept int
		for _, e := range list[:x.elements] {
			if outside := nodes[e].outside - stamp; outside > 0 {
				list[kept] = e
				degree, hash, kept = degree+int(outside), hash+int(e), kept+1
			} else {
				nodes[e].outside = 0
			}
		}
		elements := kept
		for _, u := range list[x.elements:] {
			if w := nodes[u].weight; w > 0 {
				list[kept] = u
				degree, hash, kept = degree+int(w), hash+int(u), kept+1
			}
		}
		if v < s.eligible && (kept == 0 || s.overrun && (kept > longList || len(clique) > wideElement)) {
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
		x.elements, x.size = int32(elements+1), int32(kept+1)
		x.degree, x.previous = int32(min(int(x.degree), degree)), int32(hash)
		rest, weight = append(rest, v), weight-x.weight
	}
	return rest, weight
}

// mergeTwins merges the variables of the clique that have equal lists, which it finds by their hashes.
func (s *Solver) mergeTwins(clique []int32) {
	if len(clique) < 2 {
		return
	}
	nodes, width := s.nodes, bits.Len(uint(len(clique)))+1
	s.chains = graph.Filled(s.chains, 1<<width, none)
	for k := len(clique) - 1; k >= 0; k-- { // the last of a set leads it, which breaks later ties better on grids
		v := clique[k]
		x := &nodes[v]
		head := &s.chains[uint32(x.previous)*0x9e3779b1>>(32-width)]
		twin := *head
		for twin != none && (nodes[twin].previous != x.previous || !s.areTwins(twin, v)) {
			twin = nodes[twin].next
		}
		if twin == none {
			x.next, *head = *head, v
			continue
		}
		nodes[twin].weight += x.weight
		nodes[twin].degree = min(nodes[twin].degree, x.degree)
		x.weight = 0
		s.ring[twin], s.ring[v] = s.ring[v], s.ring[twin]
	}
}

// areTwins compares the lists of two variables of the clique, by marking the entries of one with the stamp.
func (s *Solver) areTwins(u, v int32) bool {
	nodes := s.nodes
	x, y := &nodes[u], &nodes[v]
	if x.size != y.size || x.elements != y.elements || !s.sameClass(u, v) {
		return false
	}
	for _, entry := range s.lists[x.at+1 : x.at+x.size] {
		nodes[entry].outside = s.stamp
	}
	equal := true
	for _, entry := range s.lists[y.at+1 : y.at+y.size] {
		equal = equal && nodes[entry].outside == s.stamp
	}
	s.advanceStamp(1)
	return equal
}

// finish completes the degrees with the clique's own weight, queues its variables, and stores it as element p.
func (s *Solver) finish(p int32, clique []int32, weight int32) {
	nodes, size := s.nodes, 0
	for _, v := range clique {
		x := &nodes[v]
		if x.weight == 0 {
			continue
		}
		x.weight = -x.weight
		x.degree = min(x.degree+weight, s.remaining) - x.weight
		if v < s.eligible {
			s.queue.push(nodes, v, s.score(x, weight-x.weight))
		}
		clique[size] = v
		size++
	}
	nodes[p] = node{at: int32(len(s.members)), size: int32(size), degree: weight, outside: 1}
	if size > 0 {
		s.members, s.created = s.members[:len(s.members)+size], append(s.created, p)
	}
}
