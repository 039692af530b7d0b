package mindegree

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
)

const (
	// workPerPoll list entries take a few milliseconds, between two looks at the context.
	workPerPoll = 1 << 19
	// workPerSize is several times the entries visited on a mesh, for each unit of the graph's size. Graphs
	// without separators pass it, since they end in a core that is nearly a clique, where each step visits all.
	workPerSize = 25
	// denseCoreShare of the remaining weight in one element marks that core. It will fill in any order.
	denseCoreShare = 0.5
	// Once that work is overrun, variables are set aside until the end of their class if they have more than longList
	// entries, or lie in a new element of more than wideElement. Each further step then costs a constant.
	// The overrun that is allowed takes a fraction of a second, which is not worth any fill.
	allowedOverrun, longList, wideElement = 15_000_000, 24, 400
)

// A node is a variable or an element, in half a cache line.
type node struct {
	at, size int32 // a variable's list in Solver.lists; an element's in Solver.members
	elements int32 // how many entries of a variable's list are elements
	weight   int32 // a variable's rows, negated while it lies in the new element; 0 for any other node
	degree   int32 // a bound on the weight of a variable's neighbours; the weight of an element's members
	outside  int32 // for an element: Solver.stamp plus its weight outside the new element, if not less; 0 once absorbed
	next     int32 // in the queue, or in a chain of equal hashes
	previous int32 // in the queue; a variable in the new element keeps its hash here
}

// A Solver holds the workspace of one elimination at a time. The zero value is ready for use.
type Solver struct {
	nodes   []node
	lists   []int32 // of the variables
	members []int32 // of the elements, in the order of their creation
	created []int32 // the elements that have a list in members
	ring    []int32 // links each variable in a cycle with those merged into it
	chains  []int32 // the heads of the hash chains
	queue   queue
	order   []int32
	hubs    []int32 // set aside in this class, with the variables merged into them

	rule      Rule
	ends      []int32 // of the classes that have not been finished
	eligible  int32   // variables under this index may be eliminated
	remaining int32   // the weight of all variables
	stamp     int32
	work      int  // list entries visited
	overrun   bool // hubs are set aside
}

// Order eliminates the vertices under ends[0], then those under ends[1], and so on. The vertices past the last
// end are a halo: they count in degrees but stay. Order overwrites g.Adj, and its next call the result.
func (s *Solver) Order(ctx context.Context, g *graph.Graph, ends []int32, rule Rule) ([]int32, error) {
	s.load(g, rule)
	nextPoll, budget := 0, workPerPoll+workPerSize*g.Size()
	denseCore := false
	for class, end := range ends {
		s.ends = ends[class:]
		s.admit(end)
		for len(s.order)+len(s.hubs) < int(end) {
			if s.work >= nextPoll {
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				nextPoll = s.work + workPerPoll
			}
			if p := s.queue.pop(s.nodes); denseCore {
				s.emit(p)
			} else {
				s.eliminate(p)
				denseCore = s.work > budget && float64(s.nodes[p].degree) > denseCoreShare*float64(s.remaining)
				s.overrun = s.work > budget+allowedOverrun
			}
		}
		slices.Reverse(s.hubs)
		s.order, s.hubs = append(s.order, s.hubs...), s.hubs[:0]
	}
	return s.order, nil
}

func (s *Solver) load(g *graph.Graph, rule Rule) {
	n := g.Len()
	s.nodes, s.ring = graph.Sized(s.nodes, n), graph.Sized(s.ring, n)
	s.members, s.created = graph.Sized(s.members, n)[:0], s.created[:0]
	s.lists, s.order = g.Adj, graph.Sized(s.order, n)[:0]
	s.rule, s.eligible, s.remaining, s.stamp, s.work = rule, 0, g.TotalWeight(), 2, 0
	s.hubs, s.overrun = s.hubs[:0], false
	weighted := int(s.remaining) != n
	for v := range int32(n) {
		degree := g.Degree(v)
		if weighted {
			degree = 0
			for _, u := range g.Neighbours(v) {
				degree += g.Weight[u]
			}
		}
		s.nodes[v] = node{at: g.Start[v], size: g.Degree(v), weight: g.Weight[v], degree: degree, outside: 1}
		s.ring[v] = v
	}
	s.queue.reset()
}

// admit queues the variables of the next class.
func (s *Solver) admit(end int32) {
	for v := s.eligible; v < end; v++ {
		if x := &s.nodes[v]; x.weight > 0 {
			s.queue.push(s.nodes, v, s.score(x, 0))
		}
	}
	s.eligible = end
}

// fillResolution is the number of scores for each unit of degree: the fill tells apart variables of one degree.
const fillResolution = 2

// score rates a variable of which neighbours with the given weight are known to form a clique.
func (s *Solver) score(x *node, clique int32) int32 {
	if s.rule == Degree {
		return x.degree
	}
	// The root of twice the mean fill has the range of a degree, which keeps the queue short.
	d, c := float64(x.degree), float64(clique)
	return int32(fillResolution * math.Sqrt(max(0, (d-c)*(d+c-1))/float64(x.weight)))
}

func (s *Solver) sameClass(u, v int32) bool {
	if u < s.eligible || v < s.eligible {
		return u < s.eligible && v < s.eligible
	}
	a, _ := slices.BinarySearch(s.ends, u+1)
	b, _ := slices.BinarySearch(s.ends, v+1)
	return a == b
}

// emit appends a variable, and those merged into it, to the order.
func (s *Solver) emit(v int32) {
	s.order = append(s.order, v)
	for u := s.ring[v]; u != v; u = s.ring[u] {
		s.order = append(s.order, u)
	}
}

// setAside takes a variable of the new element out of the graph.
func (s *Solver) setAside(v int32) {
	ordered := len(s.order)
	s.emit(v)
	s.hubs, s.order = append(s.hubs, s.order[ordered:]...), s.order[:ordered]
}

// reserve makes room for an element of the given size, by dropping the absorbed elements and then by growing.
func (s *Solver) reserve(size int) {
	if len(s.members)+size <= cap(s.members) {
		return
	}
	live, end := s.created[:0], int32(0)
	for _, e := range s.created {
		if x := &s.nodes[e]; x.outside != 0 {
			copy(s.members[end:], s.members[x.at:x.at+x.size])
			x.at, end, live = end, end+x.size, append(live, e)
		}
	}
	// As much free as used, so that compactions cost a constant for each entry written.
	s.created, s.members = live, slices.Grow(s.members[:end], size+int(end))
}

// advanceStamp moves the stamp past every value of outside that the last step can have left.
func (s *Solver) advanceStamp(by int32) {
	if s.stamp < graph.MaxVertices {
		s.stamp += by
		return
	}
	for i := range s.nodes {
		s.nodes[i].outside = min(s.nodes[i].outside, 1)
	}
	s.stamp = 2
}
