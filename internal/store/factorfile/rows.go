package factorfile

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// An element is what the arrays of a file hold.
type element interface {
	scalar.Number | int32 | int64
}

// swapOrder turns the numbers of this machine into those of a file, or back.
func swapOrder[E element](x []E) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return
	}
	size := int(unsafe.Sizeof(x[0]))
	switch any(x).(type) {
	case []complex64, []complex128:
		size /= 2
	}
	for number := range slices.Chunk(memory.Bytes(x), size) {
		slices.Reverse(number)
	}
}

// groupEntries is part of the format: the rows of U are in groups, each of which ends with the row that brings it to
// so many entries. Groups have their own checksums, and so are read in parallel and checked while they are in cache.
const groupEntries = 1 << 16

// A group is consecutive rows of U.
type group struct {
	supernode, first, end int32 // the supernode is that of the first row
	entries               int
	offset                int64 // in bytes, from the first group
}

// groupRows cuts the rows of a tree into groups, and returns their bytes. It gives up once those pass a limit.
func groupRows(t *symbolic.Tree, elementSize int, limit int64) (groups []group, bytes int64) {
	var open group
	for s := range int32(t.Len()) {
		_, m := t.Size(s)
		for row := t.First[s]; row < t.First[s+1] && bytes <= limit; row++ {
			if open.entries == 0 {
				open = group{supernode: s, first: row, offset: bytes}
			}
			open.end, open.entries = row+1, open.entries+int(t.First[s+1]-row)+m
			if open.entries >= groupEntries || int(open.end) == len(t.Perm) {
				bytes += int64(open.entries)*int64(elementSize) + checksumBytes
				groups, open.entries = append(groups, open), 0
			}
		}
	}
	return groups, bytes
}

// A rowMover copies rows of U, each from its diagonal on, between a store and an array that has them end to end.
type rowMover[T scalar.Number] struct {
	*panel.Engine[T]
	store   *supernodal.Store[T]
	cursor  *supernodal.Cursor[T]
	toStore bool
	buffer  []T
}

// packed returns the mover's array, with the length of a group.
func (m *rowMover[T]) packed(g group) []T {
	m.buffer = slices.Grow(m.buffer[:0], g.entries)[:g.entries]
	return m.buffer
}

func (m *rowMover[T]) move(g group) {
	packed := m.buffer
	for i, row := m.store.PanelStart[g.supernode], g.first; row < g.end; i++ {
		p := &m.store.Panels[i]
		for ; row < min(g.end, p.First+p.K); row++ {
			m.cursor.Reach(p.Block)
			length := int(p.First + p.K + p.M - row)
			m.moveRow(p, int(row-p.First), packed[:length])
			packed = packed[length:]
		}
	}
}

// moveRow writes only the row's own part of a panel, padding included, so threads may share the panel.
func (m *rowMover[T]) moveRow(p *supernodal.Panel, i int, row []T) {
	triangle, later := m.store.Parts(p)
	k := triangle.K
	for j := i &^ (m.Lanes - 1); j < k; j += m.Lanes {
		strip, lo := m.Strip(triangle, j), max(i, j)
		m.movePiece(strip.Data[i*strip.Row:][:strip.Row], lo-j, row[lo-i:min(k, j+m.Lanes)-i])
	}
	row = row[k-i:]
	whole := len(row) &^ (m.Lanes - 1)
	if whole > 0 {
		dst, src := m.ByRows(row, 0), m.From(m.Strips(later, k), i, 0)
		if m.toStore {
			dst, src = src, dst
		}
		m.Scale(dst, src, 1, m.Vectors(whole), 1)
	}
	if width := len(row) - whole; width > 0 {
		if p.Padded {
			width = m.Lanes
		}
		m.movePiece(later[whole*k+i*width:][:width], 0, row[whole:])
	}
}

// movePiece moves the entries that a row of a strip has from a lane on. Its other lanes are zero in a loaded store.
func (m *rowMover[T]) movePiece(lanes []T, from int, entries []T) {
	if !m.toStore {
		copy(entries, lanes[from:])
		return
	}
	if len(entries) < len(lanes) {
		clear(lanes)
	}
	copy(lanes[from:], entries)
}
