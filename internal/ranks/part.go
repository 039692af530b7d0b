package ranks

import (
	"context"
	"runtime/debug"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/method/frontal"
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
	rows   []T   // right-hand sides
	ends   []int // on rank 0: of each rank's pivots, when they are listed by ranks

	// These are for solves on the ranks' own rows. Only LU has a second door, that of its lower side.
	doors  [2]door
	sorted []T // the right-hand sides in the order of a door
	form   frontal.Form
	width  int

	// The values of the rank's entries come by a route, from the scattered matrix or from rank 0.
	values []T
	route  route
	matrix name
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
// matrix. They ascend, so that values are read in the order of memory.
func (s *share) numberSources() []uint32 {
	var last uint32
	for _, e := range s.entries.List {
		last = max(last, e.Source)
	}
	used := newSubset(int(last))
	for _, e := range s.entries.List {
		used.add(e.Source)
	}
	sources := used.list()
	for i := range s.entries.List {
		source := &s.entries.List[i].Source
		*source = used.place(*source)
	}
	return sources
}

// deal sends the other ranks their shares, and returns that of rank 0.
func (p *part[T]) deal(m *supernodal.Mapping, assigner *definite.Assigner, entries *symbolic.Entries, signs []int8) (*share, error) {
	var parcel message.Parcel
	for rank := 1; rank < m.Ranks; rank++ {
		s := newShare(m, assigner.Assign(int32(rank)), entries, signs)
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

// valueEnds returns where each rank's values of a new factor's matrix end.
func (r *rank) valueEnds(c command) []int {
	for name, h := range r.held {
		if name.Matrix == c.Matrix { // in either precision
			return h.where().ends
		}
	}
	return allOnFirst(r.link.Size())
}

// expect makes room for the values of a share, and finds their route.
func (p *part[T]) expect(c command, s *share) {
	p.route, p.matrix = newRoute(p.link, s.numberSources(), p.valueEnds(c)), c.name
	p.values = memory.Uninitialized[T](p.route.len())
}

// fetchValues returns those of the rank's entries. Unless they are scattered, rank 0 passes all. The link keeps any error.
func (p *part[T]) fetchValues(held []T) []T {
	if p.matrix.Matrix > 0 {
		held = p.held[p.matrix].(Rows[T]).Values()
	}
	fetch(p.link, &p.route, p.values, message.Packed(held, 1))
	return p.values
}
