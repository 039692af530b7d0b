package message

// How the rows of vectors that are whole on rank 0 reach the ranks that work on them, and how the results return.
// All ranks make each call together, and the link keeps any error.

import (
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Block has rows of Width elements, which start Stride apart.
type Block[E any] struct {
	Data          []E
	Width, Stride int
}

// Packed views data as rows without gaps.
func Packed[E any](data []E, width int) Block[E] { return Block[E]{data, width, width} }

// Pick copies some rows of a block to a list.
func Pick[E any, I int32 | uint32](to []E, from Block[E], rows []I) {
	if from.Width == 1 {
		for k, i := range rows {
			to[k] = from.Data[int(i)*from.Stride]
		}
		return
	}
	for k, i := range rows {
		copy(to[k*from.Width:][:from.Width], from.Data[int(i)*from.Stride:])
	}
}

// Place does the reverse.
func Place[E any, I int32 | uint32](to Block[E], from []E, rows []I) {
	if to.Width == 1 {
		for k, i := range rows {
			to.Data[int(i)*to.Stride] = from[k]
		}
		return
	}
	for k, i := range rows {
		copy(to.Data[int(i)*to.Stride:], from[k*to.Width:][:to.Width])
	}
}

// Add is a [Place] that adds.
func Add[E scalar.Number | uint32, I int32 | uint32](to Block[E], from []E, rows []I) {
	if to.Width == 1 {
		for k, i := range rows {
			to.Data[int(i)*to.Stride] += from[k]
		}
		return
	}
	for k, i := range rows {
		for j, term := range from[k*to.Width:][:to.Width] {
			to.Data[int(i)*to.Stride+j] += term
		}
	}
}

// Stage returns room for so many elements that hold no pointer. It lasts until the link's next call of it, of [LendTo] or of [Fold].
func Stage[E any](l *Link, count int) []E { return fit[E](&l.staged, count) }

// fit returns so many elements of a buffer, which it enlarges if need be.
func fit[E any](buffer *[]byte, count int) []E {
	size := count * int(unsafe.Sizeof(*new(E)))
	if size == 0 {
		return nil
	}
	if len(*buffer) < size {
		*buffer = Bytes(memory.Raw[float64](size/8 + 1))
	}
	return memory.As[E]((*buffer)[:size])
}

// An Axis lists the rows that a rank works on. Nil is that of one process, which works on the whole vectors in place.
type Axis struct {
	*Link
	Rows []int32
}

// visit has each rank name its rows to rank 0, which visits each list, its own last, and keeps none. The others also
// make a transfer, whose other end is the visit's.
func (a *Axis) visit(own Transfer, visit func(rank int, rows []int32)) {
	count := len(a.Rows)
	if a.Rank() > 0 {
		_ = a.Exchange(To(0, One(&count)), To(0, a.Rows), own)
		return
	}
	for other := 1; other < a.Size() && a.Exchange(From(other, One(&count))) == nil; other++ {
		if rows := fit[int32](&a.named, count); a.Exchange(From(other, rows)) == nil {
			visit(other, rows)
		}
	}
	visit(0, a.Rows)
}

// LendTo sets each rank's rows from rank 0's block. The axis is not nil.
func LendTo[E any](a *Axis, own []E, whole Block[E]) {
	a.visit(From(0, own), func(rank int, rows []int32) {
		if rank == 0 {
			Pick(own, whole, rows)
			return
		}
		out := Stage[E](a.Link, len(rows)*whole.Width)
		Pick(out, whole, rows)
		_ = a.Exchange(To(rank, out))
	})
}

// Fold does the reverse: rank 0 puts the rows of each rank in its block. On a nil axis they are there already.
func Fold[E any](a *Axis, whole Block[E], own []E, put func(to Block[E], from []E, rows []int32)) {
	if a == nil {
		return
	}
	a.visit(To(0, own), func(rank int, rows []int32) {
		if rank == 0 {
			put(whole, own, rows)
		} else if in := Stage[E](a.Link, len(rows)*whole.Width); a.Exchange(From(rank, in)) == nil {
			put(whole, in, rows)
		}
	})
}

// Reclaim ends all loans of [Blank] and [Lend]. The next ones take their memory.
func (l *Link) Reclaim() { l.loans = l.loans[:0] }

func borrow[E any](a *Axis, width int) []E {
	a.loans = slices.Grow(a.loans, 1)[:len(a.loans)+1]
	return fit[E](&a.loans[len(a.loans)-1], len(a.Rows)*width)
}

// Blank returns the place for a rank's results: zeros, or on a nil axis the whole vectors.
func Blank[E any](a *Axis, whole []E, width int) []E {
	if a == nil {
		return whole
	}
	own := borrow[E](a, width)
	clear(own)
	return own
}

// Lend returns the rank's rows, or on a nil axis the whole vectors.
func Lend[E any](a *Axis, whole []E, width int) []E {
	if a == nil {
		return whole
	}
	own := borrow[E](a, width)
	LendTo(a, own, Packed(whole, width))
	return own
}

// Sum is a [Fold] that adds.
func Sum[E scalar.Number | uint32](a *Axis, whole, own []E, width int) {
	Fold(a, Packed(whole, width), own, Add)
}

// Raise is a [Fold] of one column that keeps the larger.
func Raise[E int16 | uint64 | float64](a *Axis, whole, own []E) {
	Fold(a, Packed(whole, 1), own, func(to Block[E], from []E, rows []int32) {
		for k, i := range rows {
			to.Data[i] = max(to.Data[i], from[k])
		}
	})
}

// Concat returns on rank 0 the lists of all ranks, one after another.
func Concat[E any](a *Axis, own []E) []E {
	if a != nil {
		own, _, _ = Join(a.Link, own)
	}
	return own
}

// Tell copies rank 0's value, which holds no pointer, to all.
func Tell[V any](a *Axis, value V) V {
	if a == nil {
		return value
	}
	told := []V{value}
	_ = Broadcast(a.Link, told)
	return told[0]
}
