package supernodal

import "github.com/tacho-solver/tacho/internal/symbolic"

// Entries returns the number of entries of the upper triangle that the layout stores, without padding.
func (l *Layout) Entries() (count int) {
	for s := range int32(l.Len()) {
		count += symbolic.FrontEntries(l.Size(s))
	}
	return count
}

// Rows returns the stored upper triangle as compressed rows, in the order of elimination.
// later is [symbolic.Tree.Columns].
func (s *Store[T]) Rows(later []int32) (start, columns []int, values []T) {
	start = make([]int, 1, len(s.Perm)+1)
	columns, values = make([]int, 0, s.Entries()), make([]T, 0, s.Entries())
	for node := range int32(s.Len()) {
		for index := s.PanelStart[node]; index < s.PanelStart[node+1]; index++ {
			p := &s.Panels[index]
			for i := range int(p.K) {
				for j := p.First + int32(i); j < s.First[node+1]; j++ {
					columns = append(columns, int(j))
				}
				for _, j := range later[s.RelStart[node]:s.RelStart[node+1]] {
					columns = append(columns, int(j))
				}
				for j := i; j < int(p.K+p.M); j++ {
					values = append(values, *s.At(p, i, j))
				}
				start = append(start, len(columns))
			}
		}
	}
	return start, columns, values
}
