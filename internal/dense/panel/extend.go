package panel

import (
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
)

// Segments appends to list the segments that send source column first+j to column rel[j]+shift, for ascending rel.
// The source is an upper triangle: a segment exists in the rows up to its last column.
func (e *Engine[T]) Segments(list []kernel.Segment, rel []int32, first, shift int) []kernel.Segment {
	words := int32(unsafe.Sizeof(e.scale) / 4)
	unit, lane, log := uint32(1)<<words-1, int32(e.Lanes-1), e.Shift&31
	last := len(list) - 1
	list = slices.Grow(list, len(rel))[:len(list)+len(rel)]
	open := kernel.Segment{Dst: -1}
	// Without branches: where a segment ends is not predictable.
	for j, column := range rel {
		column += int32(shift)
		source, vector := int32(first+j), column>>log
		fresh := (open.Dst - vector) >> 31 // all ones at a new vector
		last -= int(fresh)
		open.Src += (source - open.Src) & fresh
		open.Mask = open.Mask&^uint32(fresh) | unit<<(column&lane*words&31)
		open.Dst, open.Rows = vector, source+1
		list[last] = open
	}
	return list[:last+1]
}

// extendRows is how many source rows go through all segments before the next do: few enough that the cache lines
// that two segments share are still in L1.
const extendRows = 48

// Extend adds the source rows [first, last), which have the given stride, to dst through the segments.
// Row i lands in row rel[i], and origin is taken off every offset in dst.
func (e *Engine[T]) Extend(dst View[T], origin int, src []T, stride int, rel []int32, first, last int, segments []kernel.Segment) {
	x := &e.expand
	x.Dst, x.DstRow, x.DstVec, x.Origin = unsafe.SliceData(dst.Data), dst.Row, dst.Vec, origin
	x.Src, x.SrcRow, x.Rel = unsafe.SliceData(src), stride, unsafe.SliceData(rel)
	for x.First = first; x.First < last; x.First = x.Last {
		for len(segments) > 0 && int(segments[0].Rows) <= x.First {
			segments = segments[1:]
		}
		x.Last, x.Segments, x.Count = min(last, x.First+extendRows), unsafe.SliceData(segments), len(segments)
		e.Expand(x)
	}
}
