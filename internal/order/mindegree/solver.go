package mindegree

import (
	"context"
	"math"
	"math/bits"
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
	elements int32 // how many entries of a variable's list are elements; the step that made an element
	// A variable's rows, negated while it lies in the new element, and 0 once merged; an element's weight outside the new one.
	weight         int32
	degree         int32 // a bound on the weight of a variable's neighbours; the weight of an element's members, or 0 once absorbed
	mark           uint32
	next, previous int32 // in the queue
}

// A Solver holds the workspace of one elimination at a time. The zero value is ready for use.
type Solver struct {
	nodes   []node
	lists   []int32 // of the variables
	members []int32 // of the elements, in the order of their creation
	created []int32 // the elements that have a list in members
	ring    []int32 // links each variable in a cycle with those merged into it
	table   []hashed
	order   []int32
	hubs    []int32 // set aside in this class, with the variables merged into them
	// reaches, if not nil, has a bit for each dense vertex that a variable is joined to. Those are not in the graph, and
	// an order that is blind to them drags them all along each chain.
	reaches []uint64
	forest

	firstHead, lowest int32   // of the queue: no list under the lowest head has a variable
	ends              []int32 // of the classes that have not been finished
	eligible, halo    int32   // variables under the first may be eliminated now, and those from the second on never
	remaining         int32   // the weight of all variables
	mark              uint32
	work, updates     int  // list entries and variables visited
	overrun           bool // hubs are set aside
}

// Order eliminates the vertices under ends[0], then those under ends[1], and so on. The vertices past the last
// end are a halo: they count in degrees but stay. Order overwrites g.Adj, and its next call the result.
func (s *Solver) Order(ctx context.Context, g *graph.Graph, ends []int32) ([]int32, error) {
	s.load(g, ends)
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
			if p := s.dequeue(); denseCore {
				s.emit(p)
				s.exact = false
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

func (s *Solver) load(g *graph.Graph, ends []int32) {
	const usualScores = 512
	n := g.Len()
	s.nodes, s.ring = graph.Sized(s.nodes, n+min(2*n, usualScores+n/32))[:n], graph.Sized(s.ring, n)
	s.members, s.created = graph.Sized(s.members, 2*n)[:0], graph.Sized(s.created, n)[:0]
	s.lists, s.order, s.table = g.Adj, graph.Sized(s.order, n)[:0], s.table[:0]
	s.firstHead, s.lowest, s.eligible, s.halo = int32(n), int32(n), 0, 0
	s.remaining, s.mark, s.work, s.hubs, s.overrun = g.TotalWeight(), 0, 0, s.hubs[:0], false
	if s.updates = 0; len(ends) > 0 {
		s.halo = ends[len(ends)-1]
	}
	s.reset(g)
	s.growTable(min(n, 16))
	weighted := int(s.remaining) != n
	for v := range int32(n) {
		degree := g.Degree(v)
		if weighted {
			degree = 0
			for _, u := range g.Neighbours(v) {
				degree += g.Weight[u]
			}
		}
		s.nodes[v] = node{at: g.Start[v], size: g.Degree(v), weight: g.Weight[v], degree: degree, next: v, previous: v}
		s.ring[v] = v
	}
}

// admit queues the variables of the next class.
func (s *Solver) admit(end int32) {
	for v := s.eligible; v < end; v++ {
		if x := &s.nodes[v]; x.weight > 0 {
			s.enqueue(v, score(x.degree+s.denseNeighbours(v), x.weight, 0))
		}
	}
	s.eligible = end
}

// fillResolution is the number of scores for each unit of degree: the fill tells apart variables of one degree.
const fillResolution = 2

// score rates a variable of which neighbours with the given weight are known to form a clique.
// The root of twice the fill has the range of a degree, which keeps the queue short.
func score(degree, weight, clique int32) int32 {
	fill := float32(max(0, int64(degree-clique)*int64(degree+clique-1)))
	if int(weight) < len(smallDiscounts) {
		return int32(root(fill) * smallDiscounts[weight])
	}
	return int32(root(fill) * discount(weight))
}

func (s *Solver) denseNeighbours(v int32) int32 {
	if s.reaches == nil {
		return 0
	}
	return int32(bits.OnesCount64(s.reaches[v]))
}

func (s *Solver) reachesNoMore(v, than int32) bool {
	return s.reaches == nil || s.reaches[v]&^s.reaches[than] == 0
}

// discount shares the fill among the 3/4 power of a variable's rows, which saves 3% of the flops against the mean.
func discount(weight int32) float32 {
	fourth := root(root(float32(weight)))
	return fillResolution / (fourth * root(fourth))
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }

var smallDiscounts = func() (table [128]float32) {
	for weight := range table {
		table[weight] = discount(int32(weight))
	}
	return table
}()

func (s *Solver) sameClass(u, v int32) bool {
	if u < s.eligible || v < s.eligible {
		return u < s.eligible && v < s.eligible
	}
	a, _ := slices.BinarySearch(s.ends, u+1)
	b, _ := slices.BinarySearch(s.ends, v+1)
	return a == b
}

// emit appends a variable to the order, and then those merged into it, each before those that it had merged.
func (s *Solver) emit(v int32) {
	s.order = append(s.order, v)
	merged := len(s.order)
	for u := s.ring[v]; u != v; u = s.ring[u] {
		s.order = append(s.order, u)
	}
	slices.Reverse(s.order[merged:])
}

// setAside takes a variable of the new element out of the graph.
func (s *Solver) setAside(v int32) {
	ordered := len(s.order)
	s.emit(v)
	s.hubs, s.order = append(s.hubs, s.order[ordered:]...), s.order[:ordered]
	s.exact = false
}

// reserve makes room for an element of the given size, by dropping the absorbed elements and then by growing.
func (s *Solver) reserve(size int) {
	if len(s.members)+size <= cap(s.members) {
		return
	}
	live, end := s.created[:0], int32(0)
	for _, e := range s.created {
		if x := &s.nodes[e]; x.degree != 0 {
			copy(s.members[end:], s.members[x.at:x.at+x.size])
			x.at, end, live = end, end+x.size, append(live, e)
		}
	}
	// As much free as used, so that compactions cost a constant for each entry written.
	s.created, s.members = live, slices.Grow(s.members[:end], size+int(end))
}

// newMark returns a mark that no node has.
func (s *Solver) newMark() uint32 {
	if s.mark++; s.mark == 0 {
		for i := range s.nodes {
			s.nodes[i].mark = 0
		}
		s.mark = 1
	}
	return s.mark
}

// Visits returns the work of the last elimination and of writing it, in the unit of [graph.Graph.Size].
func (s *Solver) Visits() int {
	const perEntry, perUpdate, perVertex = 2, 24, 40
	return perEntry*s.work + perUpdate*s.updates + perVertex*len(s.order)
}
