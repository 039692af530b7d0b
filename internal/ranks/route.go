package ranks

// How numbers reach the ranks that need them: a matrix's values from the ranks that hold them, and a vector's from rank 0.
// All ranks make each call together, and the link keeps any error.

import (
	"math"
	"slices"
	"sort"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A route brings a rank some values of a matrix, of which each rank holds the next ones.
type route struct {
	starts []int      // of those that come from each rank
	asked  [][]uint32 // by each rank, as places among this one's own
}

// allOnFirst returns the ends of the ranks' values if rank 0 has them all.
func allOnFirst(ranks int) []int { return slices.Repeat([]int{math.MaxInt}, ranks) }

// newRoute takes the numbers of the values that the rank wants, ascending, and where those that each rank holds end.
func newRoute(link *message.Link, wanted []uint32, ends []int) route {
	r := route{starts: make([]int, 1, len(ends)+1), asked: make([][]uint32, len(ends))}
	for _, end := range ends {
		r.starts = append(r.starts, sort.Search(len(wanted), func(i int) bool { return int(wanted[i]) >= end }))
	}
	for step := range ends {
		to, from := partners(link, step)
		list := wanted[r.starts[to]:r.starts[to+1]]
		if step == 0 {
			r.asked[from] = slices.Clone(list)
		} else if sent, coming := len(list), 0; link.Exchange(message.To(to, message.One(&sent)), message.From(from, message.One(&coming))) == nil {
			r.asked[from] = make([]uint32, coming)
			_ = link.Exchange(message.To(to, list), message.From(from, r.asked[from]))
		}
		for i := 0; i < len(r.asked[from]) && link.Rank() > 0; i++ {
			r.asked[from][i] -= uint32(ends[link.Rank()-1])
		}
	}
	return r
}

// partners returns the ranks that one sends to and receives from, in a step of an exchange among all.
func partners(link *message.Link, step int) (to, from int) {
	return (link.Rank() + step) % link.Size(), (link.Rank() - step + link.Size()) % link.Size()
}

// len returns the number of values that the rank wants.
func (r *route) len() int { return r.starts[len(r.starts)-1] }

// valuesPerMessage stay in the cache between their packing and their copy, and take no memory worth counting.
const valuesPerMessage = 1 << 15

// fetch sets the wanted values from those that the ranks hold. It enlarges the buffer if need be.
func fetch[E any](link *message.Link, r *route, wanted, held []E, buffer *[]E) {
	for step := 1; step < link.Size(); step++ {
		to, from := partners(link, step)
		in, asked := wanted[r.starts[from]:r.starts[from+1]], r.asked[to]
		for len(in)+len(asked) > 0 && link.Err() == nil {
			out, coming := stage(buffer, min(len(asked), valuesPerMessage)), min(len(in), valuesPerMessage)
			pick(out, held, asked)
			_ = link.Exchange(message.To(to, out), message.From(from, in[:coming]))
			in, asked = in[coming:], asked[len(out):]
		}
	}
	own := link.Rank() // last, when no other waits
	pick(wanted[r.starts[own]:r.starts[own+1]], held, r.asked[own])
}

// pick fills a list from the first of some places in another.
func pick[E any, I int32 | uint32](to, from []E, places []I) {
	for k, place := range places[:len(to)] {
		to[k] = from[place]
	}
}

// stage returns so many elements of a buffer, which it enlarges if need be.
func stage[E any](buffer *[]E, size int) []E {
	if len(*buffer) < size {
		*buffer = memory.Raw[E](size)
	}
	return (*buffer)[:size]
}

// visitLists has each rank name some rows to rank 0, which visits each list, its own last, and keeps none. The others also
// make a transfer, whose other end is the visit's.
func (r *rank) visitLists(rows []int32, own message.Transfer, visit func(rank int, rows []int32)) {
	count := len(rows)
	if r.link.Rank() > 0 {
		_ = r.link.Exchange(message.To(0, message.One(&count)), message.To(0, rows), own)
		return
	}
	for other := 1; other < r.link.Size() && r.link.Exchange(message.From(other, message.One(&count))) == nil; other++ {
		if list := stage(&r.list, count); r.link.Exchange(message.From(other, list)) == nil {
			visit(other, list)
		}
	}
	visit(0, rows)
}

// lend sets a rank's elements for some rows, so many for each, as rank 0 packs them in the buffer.
func lend[E any](r *rank, own []E, rows []int32, width int, buffer *[]E, pack func(to []E, rows []int32)) {
	r.visitLists(rows, message.From(0, own), func(rank int, rows []int32) {
		if rank == 0 {
			pack(own, rows)
			return
		}
		out := stage(buffer, len(rows)*width)
		pack(out, rows)
		_ = r.link.Exchange(message.To(rank, out))
	})
}

// fold does the reverse: rank 0 takes in the elements of each rank.
func fold[E any](r *rank, own []E, rows []int32, width int, buffer *[]E, take func(from []E, rows []int32)) {
	r.visitLists(rows, message.To(0, own), func(rank int, rows []int32) {
		if rank == 0 {
			take(own, rows)
		} else if in := stage(buffer, len(rows)*width); r.link.Exchange(message.From(rank, in)) == nil {
			take(in, rows)
		}
	})
}
