package levels

import (
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A space is the memory of a factor. The fronts under way must be on the device. Panels and updates are written once and
// then only read, so those that it cannot hold lie on the host.
type space struct {
	Memory
	element, sides int64
	room, limit    int64 // what is left on the device; the most bytes in all, or zero
	used, spilled  int64
	largestChunk   int64
	batchBytes     int64 // of the squares of a batch, unless it is one front
	sharedBytes    int64 // of the largest square that is small

	index, squares, panels pool
	updates                [3]pool // of the even and the odd levels, and of the low ones
}

const lowUpdates = 2

// A pool hands out its chunks from the front, so the same requests get the same places.
type pool struct {
	chunks         []chunk
	size, expected int64
	mark
}

type chunk struct {
	start cuda.Pointer
	bytes int64
}

type mark struct {
	chunk  int
	offset int64
}

const (
	alignment = 32
	// A batch has this share of the device, and no more than fills any GPU with work.
	batchShare, largestBatch = 4, 2 << 30
	// Memory comes in chunks of at most this share of the device, so that little of it is left unused.
	chunkShare = 16
)

func align(bytes int64) int64 { return (bytes + alignment - 1) &^ (alignment - 1) }

// roomy adds a margin for delays.
func roomy(bytes int64) int64 { return align(bytes + bytes/8) }

func (s *space) squareBytes(f *Front) int64 {
	size, summed := int64(f.Size), int64(f.Summed)
	return align(s.element*(size*size+2*summed*(size+1)) + int64(unsafe.Sizeof(progress{})) + 16*s.sides*summed)
}

func (s *space) panelBytes(f *Front) int64 {
	return align(s.element * s.sides * int64(f.Size) * int64(f.K))
}

func (s *space) updateBytes(f *Front) int64 {
	m := int64(f.M)
	if s.sides == 1 {
		return align(s.element * m * (m + 1) / 2)
	}
	return align(s.element * m * m)
}

func (s *space) labelBytes(f *Front) int64 { return align(8 * s.sides * int64(f.Summed)) }

// available returns the bytes that the device can give.
func (s *space) available() int64 {
	if s.limit > 0 {
		return min(s.room, s.limit)
	}
	return s.room
}

// expect sizes the pools for a factor without delays, beside so many fixed bytes, or returns a [*crs.LimitError].
func (s *schedule) expect(t *symbolic.Tree, fixed int64) error {
	const indexPerFront, indexPerStep = 128, 64
	var front, level int64
	for l := range int32(len(s.starts) - 1) {
		var squares, updates int64
		for i := s.starts[l]; i < s.starts[l+1]; i++ {
			f := &s.fronts[i]
			if bytes := s.squareBytes(f); bytes > s.sharedBytes {
				front, squares = max(front, bytes), squares+bytes
			}
			updates, s.panels.expected = updates+s.updateBytes(f), s.panels.expected+s.panelBytes(f)
			s.index.expected += s.labelBytes(f) + indexPerFront + indexPerStep*int64(f.Size/rounds.StepWidth)
		}
		pool := s.updatesOf(l)
		if level = max(level, squares); l < s.lowLevels {
			pool.expected += roomy(updates)
		} else {
			pool.expected = max(pool.expected, roomy(updates))
		}
	}
	solves, available := rounds.Sweeps{N: int64(len(t.Perm)), Rows: int64(len(t.Rel)), Fronts: int64(t.Len())}, s.available()
	s.panels.expected, s.index.expected = roomy(s.panels.expected), align(s.index.expected)+roomy(solves.LinkBytes())
	s.largestChunk, s.batchBytes = align(available/chunkShare), min((available-fixed-s.index.expected)/batchShare&^(alignment-1), largestBatch, roomy(level))
	s.squares.expected = max(roomy(front), s.batchBytes, roomy(solves.Bytes(s.element)))

	near, far := fixed+s.index.expected+s.squares.expected, s.panels.expected+s.updates[0].expected+s.updates[1].expected+s.updates[lowUpdates].expected
	switch {
	case s.limit > 0 && near+far > s.limit:
		return &crs.LimitError{What: "the factor on the GPU", Needed: near + far, Available: s.limit}
	case near > s.room:
		return &crs.LimitError{What: "the part of the factor that must be on the GPU", Needed: near, Available: s.room}
	case near+far > s.room:
		return engine.CheckMemory("the part of the factor that the GPU cannot hold", near+far-s.room, 0)
	}
	return nil
}

// allocate returns so many bytes, on the device if it has them.
func (s *space) allocate(bytes int64) cuda.Pointer {
	if s.limit > 0 && s.used+bytes > s.limit {
		s.Fail(&crs.LimitError{What: "the factor on the GPU, which has outgrown its estimate,", Needed: s.used + bytes, Available: s.limit})
	}
	onHost := bytes > s.room || bytes > s.Room() // other factors share the device
	if onHost {
		s.Fail(engine.CheckMemory("the part of the factor that the GPU cannot hold", bytes, 0))
	}
	start := s.Allocate(bytes, onHost)
	if s.Fail(nil) {
		return 0
	}
	if s.used += bytes; onHost {
		s.spilled += bytes
	} else {
		s.room -= bytes
	}
	return start
}

func (s *space) grow(p *pool, bytes int64) {
	if start := s.allocate(bytes); !s.Fail(nil) {
		p.chunks, p.size = append(p.chunks, chunk{start, bytes}), p.size+bytes
	}
}

// take returns zero after a failure.
func (s *space) take(p *pool, bytes int64) cuda.Pointer {
	for bytes = align(bytes); bytes > 0; p.mark = (mark{chunk: p.chunk + 1}) {
		if p.chunk == len(p.chunks) {
			wanted := max(roomy(bytes), align(min(max(p.expected-p.size, p.size/4), s.largestChunk)))
			if s.limit > 0 {
				wanted = max(bytes, min(wanted, (s.limit-s.used)/2)&^(alignment-1))
			}
			if s.grow(p, wanted); p.chunk == len(p.chunks) {
				break
			}
		}
		if c := p.chunks[p.chunk]; p.offset+bytes <= c.bytes {
			p.offset += bytes
			return c.start + cuda.Pointer(p.offset-bytes)
		}
	}
	return 0
}
