// The pattern of a product. Rows are united as sets of bits, 64 columns at a time (Deveci, Trott and Rajamanickam,
// 2018), which also leaves little to sort.

package crs

import (
	"math/bits"
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// A reach describes the pattern of X Y. A triangle keeps only that side and the diagonal.
type reach struct {
	x, y     *Pattern
	triangle Triangle
	diagonal bool // stored even where nothing reaches it; Y must have the pattern of X'
}

// A word holds column 64*index + b for each bit b of its mask.
type word struct {
	index int
	mask  uint64
}

func (r reach) pattern(threads int) (*Pattern, error) {
	wordStart, words := pack(r.y, threads)
	sets := make([]*columnSet, threads)
	// A row of X that repeats the one above, as those of one node do, repeats its result.
	eachRow := func(repeat func(i int), use func(i int, set *columnSet, lo, hi int)) {
		spread(threads, r.x.rows, jobFunc(func(worker, first, end int) {
			if sets[worker] == nil {
				sets[worker] = newColumnSet(r.y.cols)
			}
			set := sets[worker]
			for i := first; i < end; i++ {
				row := r.x.row(i)
				if i > first && r.triangle == 0 && (len(row) > 0 || !r.diagonal) && slices.Equal(row, r.x.row(i-1)) {
					repeat(i)
					continue
				}
				set.addRows(row, wordStart, words)
				if r.diagonal {
					set.add(word{i >> 6, 1 << (i & 63)})
				}
				lo, hi := r.limits(i)
				use(i, set, lo, hi)
			}
		}))
	}
	rowStart := make([]int, r.x.rows+1)
	eachRow(func(i int) { rowStart[i+1] = rowStart[i] },
		func(i int, set *columnSet, lo, hi int) { rowStart[i+1] = set.drain(nil, lo, hi) })
	p, err := patternOfLengths(r.y.cols, rowStart)
	if err != nil {
		return nil, err
	}
	eachRow(func(i int) { copy(p.row(i), p.row(i-1)) },
		func(i int, set *columnSet, lo, hi int) { set.drain(p.row(i), lo, hi) })
	return p, nil
}

func (r reach) limits(i int) (lo, hi int) {
	switch r.triangle {
	case Lower:
		return 0, i + 1
	case Upper:
		return i, r.y.cols
	}
	return 0, r.y.cols
}

// pack returns the rows of p as words.
func pack(p *Pattern, threads int) (wordStart []int, words []word) {
	wordStart = make([]int, p.rows+1)
	spread(threads, p.rows, jobFunc(func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			count, last := 0, -1
			for _, j := range p.row(i) {
				if j>>6 != last {
					count++
				}
				last = j >> 6
			}
			wordStart[i+1] = count
		}
	}))
	for i := range p.rows {
		wordStart[i+1] += wordStart[i]
	}
	words = memory.Raw[word](wordStart[p.rows])
	spread(threads, p.rows, jobFunc(func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			at, w := wordStart[i]-1, word{index: -1}
			for _, j := range p.row(i) {
				if j>>6 != w.index {
					at, w.mask = at+1, 0
				}
				w = word{j >> 6, w.mask | 1<<(j&63)}
				words[at] = w
			}
		}
	}))
	return wordStart, words
}

// A columnSet has a bit for each column, and a list of the words in use.
type columnSet struct {
	masks  []uint64
	groups []uint64 // a bit for each word, while they are sorted
	used   []int
	_      [64]byte // keeps another thread's set off this cache line
}

func newColumnSet(cols int) *columnSet {
	return &columnSet{masks: make([]uint64, cols>>6+1), groups: make([]uint64, cols>>12+1), used: make([]int, 0, cols>>6+2)}
}

// add has no branch on whether a word is new, which nothing could predict.
func (s *columnSet) add(words ...word) {
	masks, used, n := s.masks, s.used[:cap(s.used)], len(s.used)
	for _, w := range words {
		old := masks[w.index]
		masks[w.index], used[n] = old|w.mask, w.index
		n += int((^old & (old - 1)) >> 63) // 1 if old is 0
	}
	s.used = s.used[:n]
}

func (s *columnSet) addRows(rows, wordStart []int, words []word) {
	for _, j := range rows {
		s.add(words[wordStart[j]:wordStart[j+1]]...)
	}
}

// drain empties the set, and counts its columns in [lo, hi). Unless dst is nil, it lists them there in order.
func (s *columnSet) drain(dst []int, lo, hi int) (count int) {
	if dst != nil {
		s.sort()
	}
	for _, index := range s.used {
		mask, base := s.masks[index], index<<6
		s.masks[index] = 0
		if base < lo || base+64 > hi {
			mask &= ^uint64(0) << max(lo-base, 0) & (1<<max(hi-base, 0) - 1)
		}
		if dst == nil {
			count += bits.OnesCount64(mask)
			continue
		}
		for ; mask != 0; mask &= mask - 1 {
			dst[count] = base + bits.TrailingZeros64(mask)
			count++
		}
	}
	s.used = s.used[:0]
	return count
}

// sort orders the words by a bit for each, unless they are few for the width of the matrix.
func (s *columnSet) sort() {
	const scanned = 8 // empty groups that cost as much as sorting a word
	if len(s.used)*scanned < len(s.groups) {
		slices.Sort(s.used)
		return
	}
	for _, index := range s.used {
		s.groups[index>>6] |= 1 << (index & 63)
	}
	n := 0
	for g, group := range s.groups {
		for ; group != 0; group &= group - 1 {
			s.used[n] = g<<6 + bits.TrailingZeros64(group)
			n++
		}
	}
	clear(s.groups)
}
