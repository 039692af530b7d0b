package ranks

import (
	"slices"
	"sort"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A piece is the square pattern of a rank's rows, and of a row for each other column that they touch, in the order of the
// whole. Those others are empty, unless the matrix has both triangles and must be symmetric. Then they have ghosts, for the
// check alone: copies of their diagonal entries and of the mirror images.
type piece struct {
	form           refine.Form
	rows           []int32 // of the whole matrix
	lo, hi         int     // the rank's own among them
	base           int     // the number of their first value there
	start, columns []int
	ghosts         []uint32 // the numbers of their values in the whole matrix
	ends           []int    // of each rank's values there
}

func (p *piece) carry(c *message.Parcel) {
	message.Value(c, &p.form)
	message.Value(c, &p.lo)
	message.Value(c, &p.hi)
	message.List(c, &p.rows)
	message.List(c, &p.start)
	message.List(c, &p.columns)
	message.List(c, &p.ghosts)
	message.List(c, &p.ends)
}

// cut sets the piece of the rows [first, end), in the memory of the last. Numbers has one for each row, and is zeros before and after.
func (p *piece) cut(whole *crs.Pattern, first, end int, numbers []int32) {
	start, columns := whole.Arrays()
	p.rows, p.ghosts = slices.Grow(p.rows[:0], end-first), p.ghosts[:0]
	for i := first; i < end; i++ {
		p.rows, numbers[i] = append(p.rows, int32(i)), 1
	}
	for _, j := range columns[start[first]:start[end]] {
		if numbers[j] == 0 {
			p.rows, numbers[j] = append(p.rows, int32(j)), 1
		}
	}
	slices.Sort(p.rows)
	p.lo, _ = slices.BinarySearch(p.rows, int32(first))
	p.hi, p.base, p.start = p.lo+end-first, start[first], append(slices.Grow(p.start[:0], len(p.rows)+1), 0)
	mirrored := p.form.Triangle == 0 && (p.form.Hermitian || p.form.ComplexSymmetric)
	for k, i := range p.rows {
		own := start[i+1] - start[i]
		if numbers[i] = int32(k); k < p.lo || k >= p.hi {
			if own = 0; mirrored {
				own = p.addGhosts(columns[start[i]:start[i+1]], start[i], int(i), first, end)
			}
		}
		p.start = append(p.start, p.start[k]+own)
	}
	p.columns = placed(p, p.columns, columns)
	for at, j := range p.columns {
		p.columns[at] = int(numbers[j])
	}
	for _, i := range p.rows {
		numbers[i] = 0
	}
}

// addGhosts lists those of row i, whose values are numbered from a base, in the columns i and [first, end), and counts them.
func (p *piece) addGhosts(columns []int, base, i, first, end int) int {
	before := len(p.ghosts)
	for at := sort.SearchInts(columns, first); at < len(columns) && columns[at] < end; at++ {
		p.ghosts = append(p.ghosts, uint32(base+at))
	}
	if at, found := slices.BinarySearch(columns, i); found {
		p.ghosts = append(p.ghosts, uint32(base+at))
		slices.Sort(p.ghosts[before:])
	}
	return len(p.ghosts) - before
}

// placed returns the piece's elements of a list by the entries of the whole matrix, in a buffer if that has room.
func placed[E any](p *piece, buffer, all []E) []E {
	before, own := p.start[p.lo], p.start[p.hi]-p.start[p.lo]
	list := slices.Grow(buffer[:0], len(p.ghosts)+own)[:len(p.ghosts)+own]
	copy(list[before:][:own], all[p.base:])
	for k, number := range p.ghosts {
		if k >= before {
			k += own
		}
		list[k] = all[number]
	}
	return list
}
