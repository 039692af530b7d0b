package symbolic

import (
	"math"
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// MaxEntries is the most entries that a matrix may store.
const MaxEntries = math.MaxUint32

// Entries is the map from A into the factor: row i of P A P', from the diagonal on, is List[Start[i]:Start[i+1]].
type Entries struct {
	Start []uint32
	List  []Entry
}

// An Entry sends the value number Source of A to a place in a front.
type Entry struct {
	Source uint32
	place  uint32 // column << 9 | mirrored << 8 | the low byte of the pivot's number
}

// MaxFront is the most columns that a front may have: as a dense matrix, 256 TiB.
const MaxFront = 1 << 23

// Column returns the entry's column in its supernode's front.
func (e Entry) Column() int { return int(e.place >> 9) }

// Row returns the entry's row in a panel that holds it, given the number of the panel's first pivot.
func (e Entry) Row(first int32) int { return int(uint8(e.place - uint32(first))) }

// Mirrored reports whether the permutation took the entry across the diagonal, so that it is to be conjugated.
func (e Entry) Mirrored() bool { return e.place&(1<<8) != 0 }

// Between returns the entries of the pivots [lo, hi).
func (e *Entries) Between(lo, hi int32) []Entry { return e.List[e.Start[lo]:e.Start[hi]] }

// Sources views those as words, of which every other is a Source.
func (e *Entries) Sources(lo, hi int32) []int32 {
	entries := e.Between(lo, hi)
	return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(entries))), 2*len(entries))
}

// Bytes returns the memory that the map holds.
func (e *Entries) Bytes() int64 { return int64(4*len(e.Start) + 8*len(e.List)) }

// entriesPerThread repay a thread of the passes over A.
const entriesPerThread = 50_000

// BothTriangles, in place of a triangle, has all entries of a matrix mapped. Those of the lower one of P A P' are mirrored.
const BothTriangles crs.Triangle = -1

// An entrySource walks the entries of A that the factorization reads.
type entrySource struct {
	start, columns       []int
	lower, both, orphans bool
	threads              int
}

func newEntrySource(p *crs.Pattern, triangle crs.Triangle, threads int) *entrySource {
	start, columns := p.Arrays()
	return &entrySource{start: start, columns: columns, lower: triangle == crs.Lower, both: triangle == BothTriangles,
		threads: min(task.Threads(threads), graph.MaxParts, 1+len(columns)/entriesPerThread)}
}

// eachRun calls visit, in parallel by parts of the matrix, on runs of entries [lo, hi) of one row i.
func (s *entrySource) eachRun(visit func(part, i, lo, hi int)) {
	const stride = 8 // a cache line
	graph.EachPart(s.threads, s.start[:len(s.start)-1], len(s.columns), func(part, first, end int) {
		for i := first; i < end; i++ {
			lo, hi := s.start[i], s.start[i+1]
			if s.both {
				visit(part, i, lo, hi)
				continue
			}
			if s.lower {
				for hi > lo && s.columns[hi-1] > i {
					hi--
				}
			}
			for ; !s.lower && !s.orphans && lo+stride < hi && s.columns[lo+stride] <= i; lo += stride {
			}
			for ; !s.lower && lo < hi && s.columns[lo] < i; lo++ {
				if j := s.columns[lo]; s.orphans && !s.has(j, i) {
					visit(part, i, lo, lo+1)
				}
			}
			visit(part, i, lo, hi)
		}
	})
}

func (s *entrySource) has(i, j int) bool {
	_, found := slices.BinarySearch(s.columns[s.start[i]:s.start[i+1]], j)
	return found
}

// bucket sorts the entries by their row of P A P'. Each place holds its column of P A P', doubled, plus mirrored,
// until fillFronts rewrites it.
func (s *entrySource) bucket(perm []int32) *Entries {
	inverse, first := graph.Pair[uint32](len(perm))
	next := make([][]uint32, s.threads)
	task.For(s.threads, s.threads, func(_, part int) {
		for k := part * len(perm) / s.threads; k < (part+1)*len(perm)/s.threads; k++ {
			inverse[perm[k]] = uint32(k)
		}
		if next[part] = first; part > 0 {
			next[part] = memory.Raw[uint32](len(perm))
		}
		clear(next[part])
	})
	s.eachRun(func(part, i, lo, hi int) {
		count, row := next[part], inverse[i]
		for _, j := range s.columns[lo:hi] {
			count[min(row, inverse[j])]++
		}
	})
	e := &Entries{Start: graph.Accumulate(next)}
	e.List = memory.Raw[Entry](int(e.Start[len(perm)]))
	s.eachRun(func(part, i, lo, hi int) {
		next, list, row := next[part], e.List, inverse[i]
		for p, j := range s.columns[lo:hi] {
			column := inverse[j]
			earlier, mirrored := min(row, column), (column-row)>>31
			list[next[earlier]] = Entry{uint32(lo + p), (row+column-earlier)<<1 | mirrored}
			next[earlier]++
		}
	})
	return e
}
