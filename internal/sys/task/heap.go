package task

// A Heap is a binary min-heap. container/heap would box every rank.
type Heap []int32

// Push adds a rank.
func (h *Heap) Push(rank int32) {
	s := append(*h, rank)
	i := len(s) - 1
	for ; i > 0 && s[(i-1)/2] > rank; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i], *h = rank, s
}

// Pop removes the least rank, which is the first.
func (h *Heap) Pop() int32 {
	s := *h
	least, last, n := s[0], s[len(s)-1], len(s)-1
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && s[child+1] < s[child] {
			child++
		}
		if last <= s[child] {
			break
		}
		s[i], i = s[child], child
	}
	s[i], *h = last, s[:n]
	return least
}
