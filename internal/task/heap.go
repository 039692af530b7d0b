package task

// A rankHeap is a binary min-heap. container/heap would box every rank.
type rankHeap []int32

func (h *rankHeap) push(rank int32) {
	s := append(*h, rank)
	i := len(s) - 1
	for ; i > 0 && s[(i-1)/2] > rank; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i], *h = rank, s
}

func (h *rankHeap) pop() int32 {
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
