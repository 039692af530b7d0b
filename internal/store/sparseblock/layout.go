// Package sparseblock sees a sparse upper triangular matrix as a matrix of sparse blocks, and solves with it.
//
// The layout is that of Kim, Rajamanickam, Stelle, Edwards and Olivier, "Task Parallel Incomplete Cholesky
// Factorization using 2D Partitioned-Block Layout" (2016): blocks are views, and the entries stay where they are.
package sparseblock

import (
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Pattern is an upper triangle by rows. Each row is sorted, and starts with its diagonal entry.
type Pattern struct {
	Start   []int
	Columns []int32
}

// Len returns the number of rows.
func (p *Pattern) Len() int { return len(p.Start) - 1 }

// Row returns the columns of row i.
func (p *Pattern) Row(i int32) []int32 { return p.Columns[p.Start[i]:p.Start[i+1]] }

// Below returns how many of the sorted columns are under limit. It is quickest when nearly all are.
func Below(columns []int32, limit int32) int {
	const scanned = 24 // a scan of this length costs what a search's mispredicted branches do
	k := len(columns)
	if k > scanned && columns[k-scanned] >= limit {
		k, _ = slices.BinarySearch(columns, limit)
		return k
	}
	for k > 0 && columns[k-1] >= limit {
		k--
	}
	return k
}

// A Segment is the part of one row that lies in a block: Len entries from offset At of the flat arrays.
type Segment struct {
	At       int
	Row, Len int32
}

// A Block is a view of the entries in one block row and block column. It is never empty.
type Block struct {
	Column  int32
	Entries int
	// Segments lists the rows that have entries, ascending. A diagonal block has [Layout.Inner] instead.
	Segments []Segment
}

// A Layout is a compressed-row matrix of blocks. It is immutable.
type Layout struct {
	*Pattern
	// Block row I, like block column I, is [Cuts[I], Cuts[I+1]).
	Cuts []int32
	// Rows lists the blocks of each block row by ascending column, so the diagonal one first.
	Rows [][]Block
	// Inner counts the entries of each row that lie in its diagonal block.
	Inner []int32
}

// NewLayout cuts a pattern. The cuts ascend strictly from 0 to its size.
func NewLayout(p *Pattern, cuts []int32, threads int) *Layout {
	l := &Layout{Pattern: p, Cuts: cuts, Rows: make([][]Block, len(cuts)-1), Inner: make([]int32, p.Len())}
	owner := Owners(cuts)
	threads = Threads(threads, len(p.Columns))
	places := make([][]int32, threads)
	task.For(threads, len(l.Rows), func(worker, b int) {
		if places[worker] == nil {
			places[worker] = make([]int32, len(l.Rows))
		}
		l.Rows[b] = l.cutRow(int32(b), owner, places[worker])
	})
	return l
}

// Owners returns the block that holds each row.
func Owners(cuts []int32) []int32 {
	owner := make([]int32, cuts[len(cuts)-1])
	for b, end := range cuts[1:] {
		for i := cuts[b]; i < end; i++ {
			owner[i] = int32(b)
		}
	}
	return owner
}

// cutRow returns the blocks of block row b. Place maps a block column to its block, and is zero between calls.
func (l *Layout) cutRow(b int32, owner, place []int32) []Block {
	blocks := []Block{{Column: b}}
	for i := l.Cuts[b]; i < l.Cuts[b+1]; i++ {
		row := l.Row(i)
		for last := row[len(row)-1]; last >= l.Cuts[b+1]; last = row[len(row)-1] {
			column := owner[last]
			if place[column] == 0 {
				place[column], blocks = int32(len(blocks)), append(blocks, Block{Column: column})
			}
			block, first := &blocks[place[column]], Below(row, l.Cuts[column])
			block.Segments = append(block.Segments, Segment{l.Start[i] + first, i, int32(len(row) - first)})
			block.Entries += len(row) - first
			row = row[:first]
		}
		l.Inner[i] = int32(len(row))
		blocks[0].Entries += len(row)
	}
	for _, block := range blocks {
		place[block.Column] = 0
	}
	slices.SortFunc(blocks, func(a, b Block) int { return int(a.Column - b.Column) })
	return blocks
}

// RowEntries returns the number of entries in block row b.
func (l *Layout) RowEntries(b int) int { return l.Start[l.Cuts[b+1]] - l.Start[l.Cuts[b]] }

// Counts returns the number of entries in each block, by rows.
func (l *Layout) Counts() (counts []int64) {
	for _, row := range l.Rows {
		for _, block := range row {
			counts = append(counts, int64(block.Entries))
		}
	}
	return counts
}

// Bytes returns the memory of the pattern and the views.
func (l *Layout) Bytes() int64 {
	bytes := 8*len(l.Start) + 4*(len(l.Columns)+len(l.Inner))
	for _, row := range l.Rows {
		for _, block := range row {
			bytes += int(unsafe.Sizeof(block)) + cap(block.Segments)*int(unsafe.Sizeof(Segment{}))
		}
	}
	return int64(bytes)
}
