package rounds

import (
	"math/bits"
	"slices"

	"github.com/tacho-solver/tacho/internal/symbolic"
)

// ownSpanElements is the size from which an update has a span to itself. Smaller ones that start together and live
// about as long share one, which keeps the free list short.
const ownSpanElements = 1 << 17

type span struct{ start, length int64 }

// A heap hands out spans by best fit, and grows at its end.
type heap struct {
	free []span // ascending, and never adjacent
	end  int64
}

func (h *heap) take(length int64) span {
	best := -1
	for i, s := range h.free {
		if s.length >= length && (best < 0 || s.length < h.free[best].length) {
			best = i
		}
	}
	if best < 0 {
		if n := len(h.free); n == 0 || h.free[n-1].start+h.free[n-1].length < h.end {
			h.free = append(h.free, span{h.end, 0})
		}
		best = len(h.free) - 1
		h.free[best].length, h.end = length, h.free[best].start+length
	}
	s := h.free[best]
	if h.free[best] = (span{s.start + length, s.length - length}); s.length == length {
		h.free = slices.Delete(h.free, best, best+1)
	}
	return span{s.start, length}
}

func (h *heap) give(s span) {
	i, _ := slices.BinarySearchFunc(h.free, s.start, func(f span, start int64) int { return int(max(-1, min(1, f.start-start))) })
	lo, hi := i, i
	if i < len(h.free) && h.free[i].start == s.start+s.length {
		s.length, hi = s.length+h.free[i].length, i+1
	}
	if i > 0 && h.free[i-1].start+h.free[i-1].length == s.start {
		s, lo = span{h.free[i-1].start, h.free[i-1].length + s.length}, i-1
	}
	h.free = slices.Replace(h.free, lo, hi, s)
}

// placeUpdates gives each update a place from the round in which its front starts to the one in which its parent does.
func (p *Plan) placeUpdates(t *symbolic.Tree, rounds *timetable) {
	type group struct {
		span
		lastRound int32
	}
	var h heap
	ending := make([][]span, p.Depth)
	for r := range int32(p.Depth) {
		var groups [32]group
		groupOf := func(s int32) *group {
			if f := &p.Fronts[s]; f.M == 0 || f.updateElements() >= ownSpanElements {
				return nil
			}
			return &groups[bits.Len32(uint32(rounds.start[t.Parent[s]]-r))]
		}
		place := func(length int64, lastRound int32) int64 {
			s := h.take(length)
			ending[lastRound] = append(ending[lastRound], s)
			return s.start
		}
		for _, s := range rounds.starting(r) {
			if f, g := &p.Fronts[s], groupOf(s); g != nil {
				f.Update, g.length, g.lastRound = g.length, g.length+f.updateElements(), max(g.lastRound, rounds.start[t.Parent[s]])
			} else if f.M > 0 {
				f.Update = place(f.updateElements(), rounds.start[t.Parent[s]])
			}
		}
		for i, g := range groups {
			if g.length > 0 {
				groups[i].start = place(g.length, g.lastRound)
			}
		}
		for _, s := range rounds.starting(r) {
			if g := groupOf(s); g != nil {
				p.Fronts[s].Update += g.start
			}
		}
		for _, s := range ending[r] {
			h.give(s)
		}
	}
	p.UpdateElements = h.end
}

func (f *Front) updateElements() int64 { return align(int64(f.UpdateStride) * int64(f.M)) }
