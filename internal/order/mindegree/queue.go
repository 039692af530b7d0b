package mindegree

// The eligible variables wait in a circular list for each score, newest first. The head of a list is a node past those
// of the vertices, so no step has a special case to mispredict.

// addHeads makes lists for the scores up to that of a head.
func (s *Solver) addHeads(head int32) {
	for h := int32(len(s.nodes)); h <= head; h++ {
		s.nodes = append(s.nodes, node{next: h, previous: h})
	}
}

func (s *Solver) enqueue(v, score int32) {
	head := s.firstHead + score
	if int(head) >= len(s.nodes) {
		s.addHeads(head)
	}
	nodes := s.nodes
	first := nodes[head].next
	nodes[v].next, nodes[v].previous, nodes[first].previous, nodes[head].next = first, head, v, v
	s.lowest = min(s.lowest, head)
}

// unlink takes a node out of its list. A variable that is not eligible is a list by itself.
func unlink(nodes []node, x *node) {
	nodes[x.next].previous, nodes[x.previous].next = x.previous, x.next
}

func (s *Solver) dequeue() int32 {
	nodes := s.nodes
	for nodes[s.lowest].next == s.lowest {
		s.lowest++
	}
	v := nodes[s.lowest].next
	unlink(nodes, &nodes[v])
	return v
}
