package ranks

// How the values of a matrix, or the rows of vectors, pass between the ranks that hold them and those that need them.
// All ranks make each call together, and the link keeps any error.

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A route brings a rank some rows of a block, of which each rank holds the next ones.
type route struct {
	starts []int      // of those that come from each rank
	asked  [][]uint32 // by each rank, as places among this one's own
}

// allOnFirst returns the ends of the ranks' values if rank 0 has them all.
func allOnFirst(ranks int) []int { return slices.Repeat([]int{math.MaxInt}, ranks) }

// allEnds is [message.Ends] for every rank.
func allEnds(link *message.Link, length int) []int {
	ends := make([]int, link.Size())
	first, _ := message.Ends(link, length)
	copy(ends, first)
	_ = message.Broadcast(link, ends)
	return ends
}

// before returns where a rank's part starts, given where each ends.
func before(ends []int, rank int) int {
	if rank == 0 {
		return 0
	}
	return ends[rank-1]
}

// newRoute takes the numbers of the rows that the rank wants, ascending, and where those that each rank holds end.
func newRoute(link *message.Link, wanted []uint32, ends []int) route {
	r := route{starts: make([]int, 1, len(ends)+1)}
	for _, end := range ends {
		r.starts = append(r.starts, sort.Search(len(wanted), func(i int) bool { return int(wanted[i]) >= end }))
	}
	r.asked = swap(link, func(to int) []uint32 { return wanted[r.starts[to]:r.starts[to+1]] })
	r.asked[link.Rank()] = slices.Clone(r.asked[link.Rank()])
	for _, list := range r.asked {
		for i := range list {
			list[i] -= uint32(before(ends, link.Rank()))
		}
	}
	return r
}

// swap sends each rank a list, and returns the one from each.
func swap[E any](link *message.Link, list func(to int) []E) [][]E {
	lists := make([][]E, link.Size())
	lists[link.Rank()] = list(link.Rank())
	for step := 1; step < link.Size() && link.Err() == nil; step++ {
		to, from := partners(link, step)
		out := list(to)
		if sent, coming := len(out), 0; link.Exchange(message.To(to, message.One(&sent)), message.From(from, message.One(&coming))) == nil {
			if in := make([]E, coming); link.Exchange(message.To(to, out), message.From(from, in)) == nil {
				lists[from] = in
			}
		}
	}
	return lists
}

// partners returns the ranks that one sends to and receives from, in a step of an exchange among all.
func partners(link *message.Link, step int) (to, from int) {
	return (link.Rank() + step) % link.Size(), (link.Rank() - step + link.Size()) % link.Size()
}

// len returns the number of rows that the rank wants.
func (r *route) len() int { return r.starts[len(r.starts)-1] }

// valuesPerMessage stay in the cache between their packing and their copy, and take no memory worth counting.
const valuesPerMessage = 1 << 15

// fetch sets the wanted rows, which have no gaps, from those that the ranks hold.
func fetch[E any](link *message.Link, r *route, wanted []E, held message.Block[E]) {
	width, most := held.Width, max(1, valuesPerMessage/held.Width)
	for step := 1; step < link.Size(); step++ {
		to, from := partners(link, step)
		in, asked := wanted[r.starts[from]*width:r.starts[from+1]*width], r.asked[to]
		for len(in)+len(asked) > 0 && link.Err() == nil {
			going, coming := min(len(asked), most), min(len(in), most*width)
			out := message.Stage[E](link, going*width)
			message.Pick(out, held, asked[:going])
			_ = link.Exchange(message.To(to, out), message.From(from, in[:coming]))
			in, asked = in[coming:], asked[going:]
		}
	}
	own := link.Rank() // last, when no other waits
	message.Pick(wanted[r.starts[own]*width:], held, r.asked[own])
}

// restore does the reverse: the ranks put the rows that were wanted among those that they hold.
func restore[E any](link *message.Link, r *route, wanted []E, held message.Block[E], put func(message.Block[E], []E, []uint32)) {
	width, most, own := held.Width, max(1, valuesPerMessage/held.Width), link.Rank()
	put(held, wanted[r.starts[own]*width:], r.asked[own])
	for step := 1; step < link.Size(); step++ {
		to, from := partners(link, step)
		out, asked := wanted[r.starts[to]*width:r.starts[to+1]*width], r.asked[from]
		for len(out)+len(asked) > 0 && link.Err() == nil {
			going, coming := min(len(out), most*width), min(len(asked), most)
			in := message.Stage[E](link, coming*width)
			_ = link.Exchange(message.To(to, out[:going]), message.From(from, in))
			put(held, in, asked[:coming])
			out, asked = out[going:], asked[coming:]
		}
	}
}

// stage returns so many elements of a buffer, which it enlarges if need be.
func stage[E any](buffer *[]E, size int) []E {
	if len(*buffer) < size {
		*buffer = memory.Raw[E](size)
	}
	return (*buffer)[:size]
}

// A subset holds numbers under a bound, and once it has listed them tells the place of each.
type subset struct {
	words  []uint64
	before []uint32 // the members in earlier words
}

func newSubset(bound int) *subset { return &subset{words: make([]uint64, bound/64+1)} }

func (s *subset) add(i uint32) { s.words[i/64] |= 1 << (i % 64) }

// list returns the members, ascending.
func (s *subset) list() []uint32 {
	s.before = make([]uint32, len(s.words)+1)
	for i, word := range s.words {
		s.before[i+1] = s.before[i] + uint32(bits.OnesCount64(word))
	}
	members := make([]uint32, 0, s.before[len(s.words)])
	for i, word := range s.words {
		for ; word != 0; word &= word - 1 {
			members = append(members, uint32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return members
}

// place counts the members under i.
func (s *subset) place(i uint32) uint32 {
	return s.before[i/64] + uint32(bits.OnesCount64(s.words[i/64]&(1<<(i%64)-1)))
}
