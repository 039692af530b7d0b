package graph

// Sets partition 0, 1, ... by union and find. Each set is led by its least member.
type Sets []int32

// NewSets returns n sets of one.
func NewSets(n int) Sets { return Identity(n) }

func (s Sets) find(i int32) int32 {
	for ; s[i] != i; i = s[i] {
		s[i] = s[s[i]]
	}
	return i
}

// Join unites the sets of i and j.
func (s Sets) Join(i, j int) {
	u, v := s.find(int32(i)), s.find(int32(j))
	s[max(u, v)] = min(u, v)
}

// Leaders returns that of each member.
func (s Sets) Leaders() []int32 {
	for i, leader := range s {
		s[i] = s[leader]
	}
	return s
}
