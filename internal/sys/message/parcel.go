package message

import (
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// A Parcel is a message of lists whose lengths the receiver does not know. One function describes its content for both
// sides: [List] and [Value] write to a parcel that is being packed, and read from one that has arrived.
type Parcel struct {
	store      []byte // with a margin on both sides
	size, next int
	reads      bool
}

const (
	// margin bytes can be read around a parcel's lists, as kernels do around a block.
	margin = 4096
	// line aligns a list that is at least as long.
	line = 64
)

// Reset empties a parcel for packing, and keeps its memory.
func (p *Parcel) Reset() { p.size, p.reads = 0, false }

// Reads reports whether the parcel is being read.
func (p *Parcel) Reads() bool { return p.reads }

// Bytes returns the content.
func (p *Parcel) Bytes() []byte {
	if p.size == 0 {
		return nil
	}
	return p.store[margin:][:p.size]
}

// Expect returns the place for a content of so many bytes, which is then read from its start.
func (p *Parcel) Expect(size int) []byte {
	p.Reset()
	p.grow(size, size)
	p.next, p.reads = 0, true
	return p.Bytes()
}

func (p *Parcel) grow(size, room int) {
	if size > 0 && size+2*margin > len(p.store) {
		larger := memory.Bytes(memory.Uninitialized[float64]((room+2*margin)/8 + 1))
		copy(larger[margin:], p.Bytes())
		p.store = larger
	}
	p.size = size
}

// advance returns the next so many bytes.
func (p *Parcel) advance(size int) []byte {
	at, step := &p.size, 8
	if p.reads {
		at = &p.next
	}
	if size >= line {
		step = line
	}
	start := (*at + step - 1) &^ (step - 1)
	if p.reads {
		p.next = start + size
	} else {
		p.grow(start+size, max(start+size+margin, p.size+p.size/2))
	}
	return p.Bytes()[start:][:size]
}

// Value carries one that holds no pointer.
func Value[E any](p *Parcel, value *E) {
	own := Bytes(One(value))
	if place := p.advance(len(own)); p.reads {
		copy(own, place)
	} else {
		copy(place, own)
	}
}

// List carries one whose elements hold no pointer. A list that is read lies in the parcel, and is nil if it is empty.
func List[E any](p *Parcel, list *[]E) {
	length := len(*list)
	Value(p, &length)
	switch place := p.advance(length * int(unsafe.Sizeof(*new(E)))); {
	case !p.reads:
		copy(place, Bytes(*list))
	case length == 0:
		*list = nil
	default:
		*list = unsafe.Slice((*E)(unsafe.Pointer(&place[0])), length)
	}
}

// Send passes a parcel to a peer, which calls [Link.Receive].
func (l *Link) Send(peer int, p *Parcel) error {
	return l.Exchange(To(peer, One(&p.size)), To(peer, p.Bytes()))
}

// Receive takes the parcel of a peer. After an error the parcel must not be read.
func (l *Link) Receive(peer int, p *Parcel) error {
	var size int
	if err := l.Exchange(From(peer, One(&size))); err != nil {
		return err
	}
	return l.Exchange(From(peer, p.Expect(size)))
}

// Spread copies rank 0's parcel to all ranks. On each it is then read from its start.
func (l *Link) Spread(p *Parcel) error {
	size := p.size
	if err := Broadcast(l, One(&size)); err != nil {
		return err
	}
	return Broadcast(l, p.Expect(size)) // which keeps what rank 0 has packed
}
