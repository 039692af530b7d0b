package levels

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// A layout is the fronts by levels, and so after their children.
type layout struct {
	fronts    []Front
	children  []Child // by parents
	parent    []int32
	starts    []int32 // of the levels
	lowLevels int32
	classes   []uint8 // by fronts, in the launches of Whole that were added last
}

func (l *layout) childrenOf(f *Front) []Child { return l.children[f.Child:][:f.Children] }

// updatesOf returns the pool of a level. A low front's parent may be on any later level, and another's is on the next.
func (s *schedule) updatesOf(level int32) *pool {
	if level < s.lowLevels {
		return &s.updates[lowUpdates]
	}
	return &s.updates[level%2]
}

// lowShare of the memory may go to the updates of the low levels, which all last.
const lowShare = 8

// layLevels lists the fronts as they are without delays.
func (s *schedule) layLevels(t *symbolic.Tree) {
	level, count := s.levelsOf(t)
	var order []int32
	s.starts, order = graph.GroupInto(nil, nil, level, count)
	number := graph.Inverse(order)
	s.fronts, s.children, s.parent = memory.Raw[Front](len(order)), make([]Child, 0, len(order)), graph.Filled(level, len(order), -1)
	s.taken, s.classes = make([]int32, len(order)), make([]uint8, len(order))
	for front, node := range order {
		s.fronts[front] = undelayed(t, node)
		s.fronts[front].Child = int32(len(s.children))
		for _, child := range t.Children(node) {
			s.children, s.parent[number[child]] = append(s.children, Child{Front: number[child]}), int32(front)
		}
	}
}

func undelayed(t *symbolic.Tree, node int32) Front {
	k, m := t.Size(node)
	return Front{Rel: int64(t.RelStart[node]), Own: t.First[node], Summed: int32(k), Size: int32(k + m), K: int32(k), M: int32(m),
		Children: int32(len(t.Children(node)))}
}

// levelsOf returns those of the nodes, and their number. A low front leaves half of the shared memory to its delays.
func (s *schedule) levelsOf(t *symbolic.Tree) (level []int32, count int) {
	const high = -1
	level = make([]int32, t.Len())
	left := s.available() / lowShare
	for node := range int32(t.Len()) {
		f, height := undelayed(t, node), int32(0)
		isLow := 2*s.squareBytes(&f) <= s.sharedBytes && s.updateBytes(&f) <= left
		for _, child := range t.Children(node) {
			isLow, height = isLow && level[child] != high, max(height, level[child]+1)
		}
		if level[node] = high; isLow {
			level[node], left, s.lowLevels = height, left-s.updateBytes(&f), max(s.lowLevels, height+1)
		}
	}
	deepest := int32(0)
	for node, parent := range slices.Backward(t.Parent) { // a high node's level becomes high less its depth
		if level[node] == high && parent >= 0 {
			level[node] = level[parent] - 1
		}
		deepest = min(deepest, level[node])
	}
	for node, l := range level {
		if l < 0 {
			level[node] = s.lowLevels + l - deepest
		}
	}
	return level, int(s.lowLevels - deepest)
}

// The classes of small fronts. The bytes of each let a multiprocessor of an H100 hold a power of two of them.
var classes = [...]struct {
	bytes   int64
	threads int
}{{6 << 10, 32}, {13 << 10, 64}, {27 << 10, 128}, {56 << 10, 256}, {112 << 10, 256}, {1 << 30, 256}}

// addWhole adds a launch for each class of some small fronts, whose children from number first on are among them. A front's
// class is at least that of those children. Classes of few fronts go with the next.
func (s *schedule) addWhole(fronts []int32, first int32, beside bool) {
	const few = 128 // all run at once, in any class
	var most [len(classes)]int64
	keys := make([]int32, 0, len(fronts))
	for _, front := range fronts {
		f, class := &s.fronts[front], uint8(0)
		bytes := s.squareBytes(f)
		for bytes > classes[class].bytes {
			class++
		}
		for _, child := range s.childrenOf(f) {
			if child.Front >= first {
				class = max(class, s.classes[child.Front])
			}
		}
		s.classes[front], keys, most[class] = class, append(keys, int32(class)), max(most[class], bytes)
	}
	starts, order := graph.GroupInto(nil, nil, keys, len(classes))
	for i, at := range order {
		order[i] = fronts[at]
	}
	lo, bytes := int32(0), int64(0)
	for class, hi := range starts[1:] {
		if bytes = max(bytes, most[class]); hi == starts[class] || int(hi) < len(order) && hi-lo < few {
			continue
		}
		s.add(Whole, classes[class].threads, order[lo:hi], func(int32, *Front) (rounds.Job, int32) { return rounds.Job{Column: first}, 1 })
		op := &s.ops[len(s.ops)-1]
		op.SharedBytes, op.Beside, lo = int(bytes), beside, hi
	}
}
