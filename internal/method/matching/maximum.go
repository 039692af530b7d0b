package matching

// A maximum matching, by phases of disjoint augmenting paths (Hopcroft and Karp, 1973). A phase takes the paths of every
// length that its layers hold, and not only the shortest, so there are seldom more than a dozen phases.

import "context"

type layeredSearch struct {
	*Graph
	Matching
	layer []int32 // of each row: the pairs on a shortest alternating path to it from an unmatched row
	next  []int   // of each row: its first entry that this phase has not tried
	rows  []int32 // the queue of the layers, then the path
}

// spent is the layer of a row that no further path of the phase can use.
const spent = -1

// Maximum returns a matching of the greatest size. Its only error is the context's.
func Maximum(ctx context.Context, g *Graph) (Matching, error) {
	n := g.rows()
	s := layeredSearch{g, empty(g), make([]int32, n), make([]int, n), make([]int32, 0, n)}
	for before := -1; s.Size > before && s.Size < min(n, g.Columns); {
		if err := ctx.Err(); err != nil {
			return Matching{}, err
		}
		before = s.Size
		s.findLayers()
		for i, j := range s.ColumnOf {
			if j == Unmatched {
				s.augment(int32(i))
			}
		}
	}
	return s.Matching, nil
}

func (s *layeredSearch) findLayers() {
	queue := s.rows[:0]
	for i, j := range s.ColumnOf {
		if s.layer[i], s.next[i] = spent, s.Start[i]; j == Unmatched {
			s.layer[i], queue = 0, append(queue, int32(i))
		}
	}
	for head := 0; head < len(queue); head++ {
		i := queue[head]
		for _, j := range s.Adj[s.Start[i]:s.Start[i+1]] {
			if k := s.RowOf[j]; k != Unmatched && s.layer[k] == spent {
				s.layer[k], queue = s.layer[i]+1, append(queue, k)
			}
		}
	}
}

// augment descends the layers from a row until it meets an unmatched column, and then flips the path.
func (s *layeredSearch) augment(root int32) {
	for path := append(s.rows[:0], root); len(path) > 0; {
		i := path[len(path)-1]
		if s.next[i] == s.Start[i+1] {
			s.layer[i], path = spent, path[:len(path)-1]
			continue
		}
		k := s.RowOf[s.Adj[s.next[i]]]
		if s.next[i]++; k == Unmatched {
			for _, i := range path {
				j := s.Adj[s.next[i]-1]
				s.ColumnOf[i], s.RowOf[j], s.layer[i] = j, i, spent
			}
			s.Size++
			return
		}
		if s.layer[k] == s.layer[i]+1 {
			path = append(path, k)
		}
	}
}
