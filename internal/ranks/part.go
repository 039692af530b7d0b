package ranks

import (
	"context"
	"math/bits"
	"runtime/debug"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A part is what one rank's piece of a factor has under every method. Each of its steps is taken by all ranks together;
// rank 0 also deals out the input and collects the results. A step's error is the network's.
type part[T crs.Scalar] struct {
	*rank
	solver *supernodal.PartSolver[T]
	values []T // of the rank's entries; on rank 0, a message to or from another rank
	rows   []T // right-hand sides

	// Rank 0 alone has these.
	sources [][]uint32 // the values of each other rank
	ends    []int      // of each rank's pivots, when they are listed by ranks
}

// A method is a part with its way to factor.
type method interface {
	// build allocates it.
	build(c command, s *share) outcome
	// serve takes a step on another rank than 0.
	serve(ctx context.Context, c command) error
}

func newMethod(r *rank, c command) method {
	switch c.Type {
	case factorfile.Float32:
		return newMethodIn[float32](r, c)
	case factorfile.Complex64:
		return newMethodIn[complex64](r, c)
	case factorfile.Complex128:
		return newMethodIn[complex128](r, c)
	}
	return newMethodIn[float64](r, c)
}

func newMethodIn[T crs.Scalar](r *rank, c command) method {
	if c.Pivots {
		return &pivotedPart[T]{part: part[T]{rank: r}}
	}
	return &definitePart[T]{part: part[T]{rank: r}}
}

// A share is all that a rank learns of an analysis.
type share struct {
	definite.Assignment
	entries symbolic.Entries // of its own pivots
	signs   []int8           // of its pivots, or nil
}

func (s *share) carry(c *message.Parcel) {
	s.Carry(c)
	message.List(c, &s.signs)
	message.List(c, &s.entries.Start)
	message.List(c, &s.entries.List)
}

func newShare(m *supernodal.Mapping, assignment *definite.Assignment, entries *symbolic.Entries, signs []int8) *share {
	s := &share{Assignment: *assignment}
	s.entries = symbolic.Entries{Start: make([]uint32, 1, len(s.Labels)+1), List: make([]symbolic.Entry, 0, countEntries(m, entries, int(s.Rank)))}
	skipTo := func(label int32) {
		for k := len(s.entries.Start) - 1; k < len(s.Labels) && s.Labels[k] < label; k++ {
			s.entries.Start = append(s.entries.Start, uint32(len(s.entries.List)))
		}
	}
	m.Pivots(s.Rank, func(lo, hi int32) {
		skipTo(lo)
		shift := int32(len(s.entries.Start)-1) - lo
		for k := lo; k < hi; k++ {
			for _, e := range entries.Between(k, k+1) {
				s.entries.List = append(s.entries.List, e.Moved(e.Source, shift))
			}
			s.entries.Start = append(s.entries.Start, uint32(len(s.entries.List)))
		}
	})
	skipTo(int32(len(m.Perm)))
	for k := 0; k < len(s.Labels) && signs != nil; k++ {
		s.signs = append(s.signs, signs[m.Perm[s.Labels[k]]])
	}
	return s
}

// numberSources has the entries name their values in a list of their own, and returns the numbers of those in the
// matrix. They ascend, so that rank 0 reads its values in the order of memory. Used has a bit for each, and ends as zeros.
func (s *share) numberSources(used []uint64) []uint32 {
	for _, e := range s.entries.List {
		used[e.Source/64] |= 1 << (e.Source % 64)
	}
	sources, before := make([]uint32, 0, len(s.entries.List)), make([]uint32, len(used))
	for i, word := range used {
		for before[i] = uint32(len(sources)); word != 0; word &= word - 1 {
			sources = append(sources, uint32(64*i+bits.TrailingZeros64(word)))
		}
	}
	for i := range s.entries.List {
		source := &s.entries.List[i].Source
		*source = before[*source/64] + uint32(bits.OnesCount64(used[*source/64]&(1<<(*source%64)-1)))
	}
	clear(used)
	return sources
}

// deal sends the other ranks their shares, and returns that of rank 0, whose entries name the matrix's own values.
func (p *part[T]) deal(m *supernodal.Mapping, assigner *definite.Assigner, entries *symbolic.Entries, signs []int8) (*share, error) {
	var parcel message.Parcel
	var last uint32
	for _, e := range entries.List {
		last = max(last, e.Source)
	}
	used := make([]uint64, last/64+1)
	p.sources = make([][]uint32, m.Ranks)
	for rank := 1; rank < m.Ranks; rank++ {
		s := newShare(m, assigner.Assign(int32(rank)), entries, signs)
		p.sources[rank] = s.numberSources(used)
		parcel.Reset()
		s.carry(&parcel)
		if err := p.link.Send(rank, &parcel); err != nil {
			return nil, err
		}
	}
	return newShare(m, assigner.Assign(0), entries, signs), nil
}

// receive is the other side of deal.
func (r *rank) receive(c command) error {
	var parcel message.Parcel
	if err := r.link.Receive(0, &parcel); err != nil {
		return err
	}
	s := new(share)
	s.carry(&parcel)
	r.parts[c.Factor] = newMethod(r, c)
	_, err := r.build(r.parts[c.Factor], c, s)
	return err
}

func (r *rank) build(m method, c command, s *share) (outcome, error) {
	r.usage.Threads = c.Threads
	o := m.build(c, s)
	if c.Large {
		debug.FreeOSMemory() // the garbage of the analysis and the plans
	}
	return r.worst(o, new(Traffic), r.link.Sent)
}

// expect makes room for the values of a share.
func (p *part[T]) expect(s *share) {
	if p.link.Rank() > 0 {
		p.values = memory.Uninitialized[T](len(s.entries.List))
	}
}

// dealEntries passes each rank the elements of a list by A's entries that belong to its own, and returns what this rank's
// entries name. On rank 0 the list is all, and own is room for a message. The link keeps any error.
func dealEntries[E any](link *message.Link, sources [][]uint32, all []E, own *[]E) []E {
	if link.Rank() > 0 {
		_ = link.Exchange(message.From(0, *own))
		return *own
	}
	for rank, list := range sources {
		out := stage(own, len(list))
		for i, source := range list {
			out[i] = all[source]
		}
		_ = link.Exchange(message.To(rank, out))
	}
	return all
}

// stage returns so many elements of a buffer, which it enlarges if need be.
func stage[E any](buffer *[]E, size int) []E {
	if len(*buffer) < size {
		*buffer = memory.Raw[E](size)
	}
	return (*buffer)[:size]
}
