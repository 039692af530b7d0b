package graph

// Copying a scattered graph breadth-first, by a squad. The helpers read a level's lists, which is where the cache is
// missed, and the leader numbers what they have found in the order of the level. So the numbers are those of a serial
// search. Where neighbours lie near each other, one thread is faster: the squad would pass the same lines back and forth.

import "github.com/tacho-solver/tacho/internal/sys/task"

const (
	// squadVertices repay starting a squad.
	squadVertices = 40_000
	// verticesPerPart of a level take longer to read than to hand over.
	verticesPerPart = 48
)

type reacher struct {
	*task.Squad
	from          *Graph
	number, queue []int32 // a number is a place in the queue, or -1
	found         []finds
}

type finds struct {
	list []int32
	_    [64]byte // keeps neighbours off this cache line
}

// copyTo writes the graph in the order of its search. The queue has a place to spare.
func (r *reacher) copyTo(to *Graph) {
	r.found = make([]finds, r.Ways)
	var level []int32
	var parts, head, tail int32
	read := func(part int) {
		lo, hi := part*len(level)/int(parts), (part+1)*len(level)/int(parts)
		r.found[part].list = r.read(level[lo:hi], to.Start[int(head)+lo+1:], r.found[part].list)
	}
	for root := range int32(r.from.Len()) {
		if r.number[root] >= 0 {
			continue
		}
		for r.number[root], r.queue[tail], tail = tail, root, tail+1; head < tail; head += int32(len(level)) {
			level, parts = r.queue[head:tail], min(int32(r.Ways), max(1, (tail-head)/verticesPerPart))
			r.For(int(parts), read)
			for part := range parts {
				tail = renumber(r.found[part].list, r.number, r.queue, tail)
			}
		}
	}
	for k := range tail {
		to.Start[k+1] += to.Start[k]
	}
	r.For(int(tail)/rowsPerTask+1, func(part int) {
		for k := int32(part * rowsPerTask); k < min(tail, int32(part+1)*rowsPerTask); k++ {
			list := to.Neighbours(k)
			for i, u := range r.from.Neighbours(r.queue[k]) {
				list[i] = r.number[u]
			}
			to.Weight[k] = r.from.Weight[r.queue[k]]
		}
	})
}

// read sets the vertices' degrees, and lists their neighbours that have no number. No branch waits for a miss of the cache.
func (r *reacher) read(vertices, degrees, list []int32) []int32 {
	arcs := 0
	for k, v := range vertices {
		degrees[k] = r.from.Degree(v)
		arcs += int(degrees[k])
	}
	list, count := Sized(list, arcs+1), int32(0)
	for _, v := range vertices {
		for _, u := range r.from.Neighbours(v) {
			list[count] = u
			count -= r.number[u] >> 31
		}
	}
	return list[:count]
}
