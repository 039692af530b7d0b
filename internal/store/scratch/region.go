package scratch

import (
	"math"
	"slices"
)

// A Region is blocks that follow each other in the file. Each starts a page.
type Region struct {
	*Space
	start  []int // the first page of each block, and the end
	filled []int // the pages of each that were last written
}

// Reserve extends the file by regions, each of blocks of so many pages. It gives an error that wraps a [*crs.LimitError]
// if the disk lacks the space.
func (s *Space) Reserve(copies int, blockPages []int) ([]*Region, error) {
	regions, end := make([]*Region, copies), len(s.sums)
	for i := range regions {
		r := &Region{Space: s, start: make([]int, len(blockPages)+1), filled: make([]int, len(blockPages))}
		for b, pages := range blockPages {
			r.start[b], end = end, end+pages
		}
		r.start[len(blockPages)], regions[i] = end, r
	}
	have, needed := int64(len(s.sums))*Page, int64(end)*Page
	if free := min(have+freeBytes(s.file), math.MaxInt32*Page); needed > free {
		return nil, s.lacks(needed, free)
	}
	if err := allocate(s.file, have, needed-have); isFull(err) {
		_ = s.file.Truncate(have) // gives back what it did get, so that the count is right
		return nil, s.lacks(needed, have+freeBytes(s.file))
	} else if err != nil {
		return nil, s.fail("cannot be reserved", err)
	}
	s.sums = slices.Grow(s.sums, end-len(s.sums))[:end]
	return regions, nil
}

// Len returns the number of blocks.
func (r *Region) Len() int { return len(r.filled) }

// PagesOf returns those of the blocks [lo, hi).
func (r *Region) PagesOf(lo, hi int32) int { return r.start[hi] - r.start[lo] }

// Write saves the first bytes of a block, which lies in the pool from a page on.
func (r *Region) Write(block int32, at, bytes int) error {
	r.filled[block] = Pages(bytes)
	return r.write(r.start[block], at, r.filled[block])
}

// Read brings the blocks [lo, hi), but for their first bytes, to where they lie if the first starts at a page of the pool.
func (r *Region) Read(lo, hi int32, at, skipped int) error {
	origin := r.start[lo]
	for b, from := lo, origin+skipped/Page; b < hi; b++ {
		if end := r.start[b] + r.filled[b]; b+1 == hi || end < r.start[b+1] {
			if err := r.read(from, at+from-origin, max(0, end-from)); err != nil {
				return err
			}
			from = r.start[b+1]
		}
	}
	return nil
}
