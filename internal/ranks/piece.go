package ranks

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A piece says where a rank's [refine.Piece] lies in the whole matrix. Its rows and columns keep their order there.
type piece struct {
	rows, cols    message.Axis
	lo, hi        int   // the rank's own among the rows; the others are its halo
	wholeCols     int   // of the whole matrix
	rowEnds, ends []int // of each rank's rows and values there
	halo          route
}

// cut, which all ranks call together, takes the next rows of a matrix, and numbers their columns anew in place. It returns
// the pattern of the piece. All ranks get the same error.
func (p *piece) cut(link *message.Link, cols int, start, columns []int) (*crs.Pattern, error) {
	rows := len(start) - 1
	p.wholeCols, p.rowEnds, p.ends = cols, allEnds(link, rows), allEnds(link, len(columns))
	switch allRows, entries := p.wholeSize(); {
	case link.Err() != nil:
		return nil, link.Err()
	case int64(entries) > symbolic.MaxEntries:
		return nil, &crs.LimitError{What: "the matrix", Needed: int64(entries), Available: symbolic.MaxEntries, Unit: "entries"}
	case max(allRows, cols) > math.MaxInt32:
		return nil, &crs.LimitError{What: "the matrix", Needed: int64(max(allRows, cols)), Available: math.MaxInt32, Unit: "rows"}
	}
	first, own, used := before(p.rowEnds, link.Rank()), make([]int32, rows), newSubset(cols)
	for k := range own {
		if own[k] = int32(first + k); p.isSquare() {
			used.add(uint32(own[k]))
		}
	}
	for _, j := range columns {
		used.add(uint32(j))
	}
	labels := used.list()
	for at, j := range columns {
		columns[at] = int(used.place(uint32(j)))
	}
	p.rows, p.cols, p.hi = message.Axis{Link: link, Rows: own}, message.Axis{Link: link, Rows: memory.As[int32](memory.Bytes(labels))}, rows
	if p.isSquare() {
		p.rows, p.lo = p.cols, int(used.place(uint32(first)))
		p.hi = p.lo + rows
		p.halo = newRoute(link, slices.Concat(labels[:p.lo], labels[p.hi:]), p.rowEnds)
		start = slices.Concat(make([]int, p.lo), start, slices.Repeat(start[rows:], len(labels)-p.hi))
	}
	return crs.NewPattern(len(start)-1, len(labels), start, columns)
}

// wholeSize returns the rows and the entries of the whole matrix.
func (p *piece) wholeSize() (rows, entries int) {
	return p.rowEnds[len(p.ends)-1], p.ends[len(p.ends)-1]
}

func (p *piece) isSquare() bool { return p.rowEnds[len(p.ends)-1] == p.wholeCols }

// fetchHalo sets the rows of the halo, in a block without gaps for all the piece's rows, from the ranks that own them.
func fetchHalo[E any](p *piece, block []E, width int) {
	halo := make([]E, p.halo.len()*width)
	fetch(p.rows.Link, &p.halo, halo, message.Packed(block[p.lo*width:], width))
	copy(block[p.hi*width:], halo[copy(block[:p.lo*width], halo):])
}
