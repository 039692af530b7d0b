package lu

import (
	"context"
	"math/bits"
	"slices"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/mindegree"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// The order within small blocks, of which a circuit has thousands.

func (o *blockOrderer) orderTiny(rows []int32, lo int32) (counts block) {
	start, columns := o.Pattern.Arrays()
	if len(rows) == 1 {
		return block{steps: int64(start[rows[0]+1] - start[rows[0]] - 1)}
	}
	var neighbours [tinyRows]uint64 // with the row itself
	var before [tinyRows]int32
	for k, i := range rows {
		before[k] = i
		for _, j := range columns[start[i]:start[i+1]] {
			if l := o.turns[j] - lo; l >= 0 {
				neighbours[k] |= 1 << l
				neighbours[l] |= 1 << k
			} else {
				counts.steps++
			}
		}
	}
	left := ^uint64(0) >> (64 - len(rows))
	for turn := range rows {
		least := tinyRows << 8
		for rest := left; rest != 0; rest &= rest - 1 {
			k := bits.TrailingZeros64(rest)
			least = min(least, (bits.OnesCount64(neighbours[k]&left)-1)<<8|k)
		}
		k, degree := least&0xff, least>>8
		rows[turn], left = before[k], left&^(1<<k)
		for rest := neighbours[k] & left; rest != 0; rest &= rest - 1 {
			neighbours[bits.TrailingZeros64(rest)] |= neighbours[k]
		}
		counts.add(degree)
	}
	return counts
}

// A smallOrderer keeps its workspace from block to block, and its last order, since circuits repeat their parts.
type smallOrderer struct {
	graph.Graph
	solver       mindegree.Solver
	draft        *symbolic.Draft
	ends, before []int32 // of the edges, in pairs
	names, perm  []int32
	_            [64]byte // keeps neighbours off this cache line
}

// order sets perm, and the draft's counts.
func (s *smallOrderer) order(ctx context.Context, o *blockOrderer, rows []int32, lo int32) error {
	if s.draft == nil {
		s.names, s.Weight, s.draft = graph.Identity(smallRows), graph.Filled(nil, smallRows, 1), symbolic.NewDraft(smallRows, nil)
	}
	start, columns := o.Pattern.Arrays()
	s.ends, s.before, s.Weight = s.before[:0], s.ends, s.Weight[:len(rows)]
	for k, i := range rows {
		for _, j := range columns[start[i]:start[i+1]] {
			if l := o.turns[j] - lo; l >= 0 && int(l) != k {
				s.ends = append(s.ends, int32(k), l)
			}
		}
	}
	if !slices.Equal(s.ends, s.before) {
		if err := s.eliminate(ctx); err != nil {
			return err
		}
	}
	s.perm = append(s.perm[:0], s.draft.Perm[:len(rows)]...)
	return nil
}

// eliminate sets the draft's order and counts.
func (s *smallOrderer) eliminate(ctx context.Context) error {
	s.link()
	if _, err := s.solver.Order(ctx, &s.Graph, []int32{int32(s.Len())}); err != nil || s.solver.Write(s.draft, 0, s.names).Counted {
		return err
	}
	s.link()
	e, err := symbolic.Eliminate(ctx, &s.Graph, s.draft.Perm[:s.Len()], nil, 1)
	if err == nil {
		copy(s.draft.Counts, e.Counts)
	}
	return err
}

// link makes the graph of the edges.
func (s *smallOrderer) link() {
	s.Start, s.Adj = graph.GroupInto(s.Start, s.Adj, s.ends, s.Len())
	listedBy, arcs := graph.Filled(s.draft.Parent, s.Len(), -1), int32(0)
	for v := range int32(s.Len()) {
		incident := s.Neighbours(v)
		s.Start[v] = arcs
		for _, end := range incident {
			u := s.ends[end^1]
			s.Adj[arcs] = u
			arcs, listedBy[u] = arcs+int32(uint32(listedBy[u]-v)>>31), v
		}
	}
	s.Start[s.Len()] = arcs
}
