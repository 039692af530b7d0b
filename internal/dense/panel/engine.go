// Package panel is dense arithmetic on blocks that are stored as the kernels read them.
//
// A block is cut into strips, each one vector wide, and a strip lies in memory row after row. Any three
// neighbouring strips are a packed right operand of the register tile and any one is a packed left operand,
// so a factor that is kept in strips is never packed again.
package panel

import (
	"math/bits"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// SlackVectors must exist on both sides of a block: kernels read whole vectors and whole row groups.
// Slack is enough elements for that on any kernels.
const (
	SlackVectors = kernel.MaxLanes
	Slack        = SlackVectors * kernel.MaxLanes
)

// A View addresses entry (i, j) as Data[i*Row + (j/Lanes)*Vec + j%Lanes]. It describes both strips and plain rows.
type View[T scalar.Number] struct {
	Data     []T
	Row, Vec int
}

// An Engine is one worker's access to the kernels. It holds their arguments, which would otherwise be allocated.
type Engine[T scalar.Number] struct {
	*kernel.Set[T]
	Shift uint // log2 of Lanes
	// Conjugate is 1 if the ' of a product conjugates, as it does at first, and else 0.
	Conjugate int

	tile   kernel.Tile[T]
	expand kernel.Expand[T]
	sweep  kernel.Sweep[T]
	copy   kernel.Copy[T]
	mix    kernel.Mix[T]
	move   kernel.Move[T]
	fetch  kernel.Fetch[T]
	scale  T
	pivots [kernel.MaxLanes]T
	_      [64]byte // keeps other workers off the last cache line
}

// NewEngine returns an engine on the given kernels.
func NewEngine[T scalar.Number](set *kernel.Set[T]) *Engine[T] {
	return &Engine[T]{Set: set, Shift: uint(bits.TrailingZeros(uint(set.Lanes))), Conjugate: 1}
}

// Strips views data as strips of the given number of rows.
func (e *Engine[T]) Strips(data []T, rows int) View[T] { return View[T]{data, e.Lanes, rows * e.Lanes} }

// ByRows views data as rows with the given stride.
func (e *Engine[T]) ByRows(data []T, stride int) View[T] { return View[T]{data, stride, e.Lanes} }

// Offset returns the place of entry (i, j) in v.Data.
func (e *Engine[T]) Offset(v View[T], i, j int) int {
	return i*v.Row + j>>(e.Shift&63)*v.Vec + j&(e.Lanes-1)
}

// From returns the part of v that starts at entry (i, j), where j is a multiple of Lanes.
func (e *Engine[T]) From(v View[T], i, j int) View[T] {
	v.Data = v.Data[e.Offset(v, i, j):]
	return v
}

// Vectors returns how many vectors hold n elements.
func (e *Engine[T]) Vectors(n int) int { return (n + e.Lanes - 1) >> (e.Shift & 63) }

// Scale sets the leading rows and vectors of dst to factor times those of src.
func (e *Engine[T]) Scale(dst, src View[T], rows, vectors int, factor T) {
	e.scale = factor
	e.copyRows(dst, src, rows, vectors, &e.scale, 0)
}

// ScaleRows sets row i of dst to factors[i] times that of src.
func (e *Engine[T]) ScaleRows(dst, src View[T], vectors int, factors []T) {
	e.copyRows(dst, src, len(factors), vectors, &factors[0], 1)
}

func (e *Engine[T]) copyRows(dst, src View[T], rows, vectors int, scale *T, step int) {
	c := &e.copy
	c.Dst, c.DstRow, c.DstVec = &dst.Data[0], dst.Row, dst.Vec
	c.Src, c.SrcRow, c.SrcVec = &src.Data[0], src.Row, src.Vec
	c.Rows, c.Vectors, c.Scale, c.ScaleStep = rows, vectors, scale, step
	e.Copy(c)
}

// MixRows sets dst to a block diagonal matrix times src, and a vector to the sums of the squares in each lane of dst.
func (e *Engine[T]) MixRows(dst, src View[T], vectors int, weights []kernel.Weight[T], squares []T) {
	m := &e.mix
	m.Dst, m.DstRow, m.DstVec = &dst.Data[0], dst.Row, dst.Vec
	m.Src, m.SrcRow, m.SrcVec = &src.Data[0], src.Row, src.Vec
	m.Rows, m.Vectors, m.Weights, m.Squares = len(weights), vectors, &weights[0], &squares[:e.Lanes][0]
	e.Mix(m)
}

// MoveRows moves row i of dense to or from row index[i] of indexed. Both are by rows.
// It prefetches the rows of indexed that ahead names, of which there are as many.
func (e *Engine[T]) MoveRows(direction kernel.Direction, dense, indexed View[T], vectors int, index, ahead []int32) {
	if len(index) == 0 {
		return
	}
	m := &e.move
	m.Dense, m.DenseRow, m.Indexed, m.IndexedRow = &dense.Data[0], dense.Row, &indexed.Data[0], indexed.Row
	m.Index, m.Ahead, m.Rows, m.Vectors, m.Direction = &index[0], &ahead[:len(index)][0], len(index), vectors, direction
	e.Move(m)
}

// Prefetcher returns the engine's arguments for Fetch.
func (e *Engine[T]) Prefetcher() *kernel.Fetch[T] { return &e.fetch }

// PrefetchEntries fetches the first of the values that every other word of sources names, and the start of a block.
func (e *Engine[T]) PrefetchEntries(values []T, sources []int32, block []T) {
	const mostEntries, mostBytes = 2048, 4096
	f := &e.fetch
	f.Base, f.Index, f.Count, f.IndexStep, f.Stride = unsafe.SliceData(values), unsafe.SliceData(sources), min(len(sources)/2, mostEntries), 2, 1
	f.Start, f.Bytes = unsafe.SliceData(block), min(mostBytes, len(block)*scalar.Size[T]())
	e.Fetch(f)
}

// PrefetchList fetches the start of a list.
func PrefetchList[T scalar.Number, E any](e *Engine[T], list []E) {
	const mostBytes = 32 << 10
	if f, bytes := &e.fetch, len(list)*int(unsafe.Sizeof(list[0])); bytes > 64 {
		f.Count, f.Start, f.Bytes = 0, (*T)(unsafe.Pointer(&list[0])), min(mostBytes, bytes)
		e.Fetch(f)
	}
}

// Sweeper returns the engine's arguments for Forward and Backward.
func (e *Engine[T]) Sweeper() *kernel.Sweep[T] { return &e.sweep }

// Release drops the engine's pointers to the memory that it last worked on.
func (e *Engine[T]) Release() {
	e.tile, e.copy, e.move, e.fetch = kernel.Tile[T]{}, kernel.Copy[T]{}, kernel.Move[T]{}, kernel.Fetch[T]{}
}
