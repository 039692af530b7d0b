package mindegree

// A queue keeps the eligible variables in a doubly linked list for each score, newest first.
// The first of a list holds the complement of the score in place of a predecessor.
type queue struct {
	heads  []int32
	lowest int32 // no list under it has a variable
}

const none = -1

func (q *queue) reset() { q.heads, q.lowest = q.heads[:0], 0 }

func (q *queue) push(nodes []node, v, score int32) {
	for int(score) >= len(q.heads) {
		q.heads = append(q.heads, none)
	}
	first := q.heads[score]
	nodes[v].next, nodes[v].previous = first, ^score
	if first != none {
		nodes[first].previous = v
	}
	q.heads[score], q.lowest = v, min(q.lowest, score)
}

func (q *queue) remove(nodes []node, x *node) {
	if x.next != none {
		nodes[x.next].previous = x.previous
	}
	if x.previous >= 0 {
		nodes[x.previous].next = x.next
	} else {
		q.heads[^x.previous] = x.next
	}
}

func (q *queue) pop(nodes []node) int32 {
	for q.heads[q.lowest] == none {
		q.lowest++
	}
	v := q.heads[q.lowest]
	q.remove(nodes, &nodes[v])
	return v
}
