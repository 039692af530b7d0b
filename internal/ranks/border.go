package ranks

// The check of symmetry, on each rank's own rows. For it the rows of a piece's halo get ghosts: copies of their diagonal
// entries, and of those in the rank's own columns.

import (
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/rounding"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A ghost is an entry of the whole matrix.
type ghost struct {
	row, col int32
	number   uint32
}

// listGhosts returns those that another rank needs.
func (p *piece) listGhosts(own *crs.Pattern, rank int) (list []ghost) {
	start, columns := own.Arrays()
	labels, base := p.rows.Rows, before(p.ends, p.rows.Rank())
	for _, k := range p.halo.asked[rank] {
		i := p.lo + int(k)
		for at := start[i]; at < start[i+1]; at++ {
			if j := labels[columns[at]]; columns[at] == i || int(j) >= before(p.rowEnds, rank) && int(j) < p.rowEnds[rank] {
				list = append(list, ghost{labels[i], j, uint32(base + at)})
			}
		}
	}
	return list
}

// border returns the pattern with the ghosts, and the route of their values.
func (p *piece) border(own *crs.Pattern) (*crs.Pattern, route) {
	ghosts := slices.Concat(swap(p.rows.Link, func(to int) []ghost { return p.listGhosts(own, to) })...)
	ownStart, ownColumns := own.Arrays()
	start, columns, numbers := make([]int, 1, len(ownStart)), make([]int, 0, len(ownColumns)+len(ghosts)), make([]uint32, 0, len(ghosts))
	for k, i := range p.rows.Rows {
		columns = append(columns, ownColumns[ownStart[k]:ownStart[k+1]]...)
		for ; len(ghosts) > 0 && ghosts[0].row == i; ghosts = ghosts[1:] {
			j := k
			if ghosts[0].col != i {
				j = p.lo + int(ghosts[0].col-p.rows.Rows[p.lo])
			}
			columns, numbers = append(columns, j), append(numbers, ghosts[0].number)
		}
		start = append(start, len(columns))
	}
	bordered, _ := crs.NewPattern(len(p.rows.Rows), len(p.rows.Rows), start, columns) // it is valid
	return bordered, newRoute(p.rows.Link, numbers, p.ends)
}

// fillBorder brings the ghosts up to date. The first time, it moves the rank's entries to arrays that have room for them.
func (h *rowsOf[T, S]) fillBorder() {
	if h.bordered == nil {
		var p *crs.Pattern
		p, h.mirrors = h.border(h.matrix.Pattern())
		start, columns := p.Arrays()
		values, lo, hi := make([]T, len(columns)), start[h.lo], start[h.hi]
		copy(values[lo:], h.Values())
		h.bordered, _ = crs.FromPattern(p, values) // the lengths agree
		h.moveTo(columns[lo:hi], values[lo:hi])
	}
	start, _ := h.bordered.Pattern().Arrays()
	values, ghosts := h.bordered.Values(), stage(&h.x, h.mirrors.len())
	fetch(h.link, &h.mirrors, ghosts, message.Packed(h.Values(), 1))
	copy(values[start[h.hi]:], ghosts[copy(values[:start[h.lo]], ghosts):])
}

// moveTo takes copies of the matrix's arrays in their place.
func (h *rowsOf[T, S]) moveTo(columns []int, values []T) {
	start, _ := h.matrix.Pattern().Arrays()
	h.matrix, _ = crs.New(len(start)-1, len(start)-1, start, columns, values) // it is valid
}

// plainlyPasses checks each piece by itself. A row that lacks some of its entries allows a gap no more than the whole one does.
func (h *rowsOf[T, S]) plainlyPasses(c command) bool {
	own := refine.System[T]{Matrix: h.matrix, Form: c.Reading}
	if own.Triangle == 0 {
		h.fillBorder()
		own.Matrix = h.bordered
	}
	return !h.anyRank(own.Check(c.Threads) != nil)
}

// firstMismatch returns on rank 0 the error of the whole matrix, or nil. The owners measure the rows of the halo. An
// unsymmetric matrix gives up its ghosts.
func (h *rowsOf[T, S]) firstMismatch(conjugate bool) *crs.NotSymmetricError {
	h.fillBorder()
	judge := rounding.Judge[T]{Values: h.bordered.Values(), Conjugate: conjugate}
	judge.RowStart, judge.Columns = h.bordered.Pattern().Arrays()
	fetchHalo(&h.piece, judge.Scales(), 1)
	own := crs.NotSymmetricError{Row: -1}
	if i, j, found := judge.FirstMismatch(h.lo, h.hi); found {
		own = crs.NotSymmetricError{Row: int(h.rows.Rows[i]), Col: int(h.rows.Rows[j]), Value: scalar.Complex(h.bordered.At(i, j)), Mirror: scalar.Complex(h.bordered.At(j, i)), Complex: conjugate}
	}
	lower, upper := judge.Sides(h.lo, h.hi)
	if lower, upper = h.anyRank(lower), h.anyRank(upper); h.anyRank(own.Row >= 0) {
		_, columns := h.matrix.Pattern().Arrays()
		h.moveTo(slices.Clone(columns), slices.Clone(h.Values()))
		h.bordered, h.mirrors = nil, route{}
	}
	if own.Row != own.Col && lower != upper {
		if own.OnlyTriangle = crs.Upper; lower {
			own.OnlyTriangle = crs.Lower
		}
	}
	all, _ := message.Gather(h.link, own)
	if first := slices.IndexFunc(all, func(e crs.NotSymmetricError) bool { return e.Row >= 0 }); first >= 0 {
		return &all[first]
	}
	return nil
}
