package modify

// The numbers of a factor on a grown tree. A block whose panels are as they were is shared with the old store, so only the
// blocks on the paths are copied.

import (
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

type mover[T crs.Scalar] struct {
	*growth
	old, store *supernodal.Store[T]
}

// move returns the store of a growth, and the elements that it has copied. Admit is asked for room for those.
func move[T crs.Scalar](old *supernodal.Store[T], g *growth, admit func(elements int) error) (*supernodal.Store[T], int, error) {
	m, l := mover[T]{growth: g, old: old}, supernodal.NewLayout(g.tree, old.Lanes)
	blocks, shared := m.share(l)
	copied := 0
	for b, size := range l.BlockSizes {
		if !shared[b] {
			blocks[b], copied = nil, copied+size
		}
	}
	if err := admit(copied); err != nil {
		return nil, 0, err
	}
	m.store = old.Successor(l, blocks)
	for s := range int32(l.Len()) {
		for i := range l.PanelsOf(s) {
			if p := &l.PanelsOf(s)[i]; !shared[p.Block] {
				m.movePanel(s, p, m.source(s, i))
			}
		}
	}
	return m.store, copied, nil
}

// source returns the old panel in the place of panel i of supernode s, or nil. Panels are cut by the pivots alone.
func (m *mover[T]) source(s int32, i int) *supernodal.Panel {
	if int(m.origin[s]) == m.old.Len() {
		return nil
	}
	return &m.old.PanelsOf(m.origin[s])[i]
}

// A front only gains columns, so one of the same size is the same.
func sameShape(p, q *supernodal.Panel) bool {
	return q != nil && p.K == q.K && p.M == q.M && p.Padded == q.Padded
}

// share finds the old blocks that serve a layout as they are.
func (m *mover[T]) share(l *supernodal.Layout) (blocks [][]T, shared []bool) {
	blocks, shared = make([][]T, len(l.BlockSizes)), make([]bool, len(l.BlockSizes))
	var from int32
	for s := range int32(l.Len()) {
		for i := range l.PanelsOf(s) {
			p, q := &l.PanelsOf(s)[i], m.source(s, i)
			if same := sameShape(p, q) && p.Offset == q.Offset; same && p.Offset == 0 {
				from, blocks[p.Block] = q.Block, m.old.Blocks[q.Block]
				shared[p.Block] = len(blocks[p.Block]) == l.BlockSizes[p.Block]
			} else if !same || q.Block != from {
				shared[p.Block] = false
			}
		}
	}
	return blocks, shared
}

func numbers[T crs.Scalar](s *supernodal.Store[T], p *supernodal.Panel) []T {
	return s.Blocks[p.Block][p.Offset:][:s.PanelSize(p)]
}

func (m *mover[T]) movePanel(s int32, p, q *supernodal.Panel) {
	dst := numbers(m.store, p)
	if sameShape(p, q) {
		copy(dst, numbers(m.old, q))
		return
	}
	if q == nil {
		q = new(supernodal.Panel)
	}
	places, skipped := m.places[m.origin[s]], p.First-m.tree.First[s]
	placeOf := func(j int) int {
		if places == nil {
			return j
		}
		return int(places[int(skipped)+j] - skipped)
	}
	// Most new columns come late, and the strips before the first move as they lie.
	j, k, lanes, done := 0, int(q.K), m.old.Lanes, 0
	if p.K == q.K && p.Padded == q.Padded {
		for j = k; j+lanes <= k+int(q.M) && placeOf(j+lanes-1) == j+lanes-1; {
			j += lanes
		}
		done = copy(dst, m.old.Blocks[q.Block][q.Offset:][:m.old.PanelSize(&supernodal.Panel{K: q.K, M: int32(j - k), Padded: q.Padded})])
	}
	for clear(dst[done:]); j < k+int(q.M); j++ {
		to, toStep := columnOf(m.store, p, placeOf(j))
		from, fromStep := columnOf(m.old, q, j)
		copyStrided(to, toStep, from, fromStep, min(k, j+1))
	}
	for i := k; i < int(p.K); i++ {
		*m.store.At(p, i, i) = scalar.FromReal[T](math.Inf(1)) // the reciprocal of a new row's zero
	}
}

// columnOf returns column j of a panel, and the step between its rows.
func columnOf[T crs.Scalar](s *supernodal.Store[T], p *supernodal.Panel, j int) (column []T, step int) {
	triangle, later := s.Parts(p)
	lane := j & (s.Lanes - 1)
	strip, left := triangle.Data[panel.StairOffset(min(j, triangle.K)/s.Lanes, s.Lanes):], triangle.K-(j-lane)
	if j -= triangle.K; j >= 0 {
		lane = j & (s.Lanes - 1)
		strip, left = later[(j-lane)*triangle.K:], int(p.M)-(j-lane)
	}
	if p.Padded {
		return strip[lane:], s.Lanes
	}
	return strip[lane:], min(s.Lanes, left)
}
