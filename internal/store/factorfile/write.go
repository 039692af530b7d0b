package factorfile

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A writer keeps its first error.
type writer struct {
	ctx context.Context
	out *bufio.Writer
	sum uint32
	err error
}

// A Source is a [Matrix] of any type.
type Source interface {
	describe(*Header)
	write(*writer)
}

func (m Matrix[T]) describe(h *Header) {
	h.MatrixType, h.Triangle, h.MatrixEntries = TypeOf[T](), uint8(slices.Index(triangles, m.Triangle)), uint64(m.Matrix.NNZ())
}

func (m Matrix[T]) write(w *writer) {
	start, columns := m.Matrix.Pattern().Arrays()
	writeArray(w, uint64(len(start)), func(i int) int64 { return int64(start[i]) })
	writeArray(w, uint64(len(columns)), func(p int) int32 { return int32(columns[p]) })
	writeSlice(w, m.Matrix.Values())
}

// Write saves a matrix and its factor. The bytes depend on their numbers alone.
func Write[S scalar.Number](ctx context.Context, out io.Writer, matrix Source, factor *supernodal.Solver[S], counts Counts) error {
	h, groups, bytes := describeTree[S](factor.Tree, methodCholesky)
	if matrix.describe(&h); factor.Unconjugated {
		h.Method = methodSymmetric
	} else if factor.Diagonal != nil {
		h.Method = methodLDL
	}
	h.FileBytes, h.Counts = h.groupsStart()+bytes, counts

	w := &writer{ctx: ctx, out: bufio.NewWriter(out)}
	w.write(h.encode())
	matrix.write(w)
	writeSupernodes(w, factor, groups)
	return w.flush()
}

// describeTree returns a header with its counts, and the groups of its rows with their bytes.
func describeTree[S scalar.Number](t *symbolic.Tree, method uint8) (Header, []group, uint64) {
	groups, bytes := groupRows(t, scalar.Size[S](), math.MaxInt64)
	return Header{Method: method, FactorType: TypeOf[S](), Rows: uint64(len(t.Perm)),
		Supernodes: uint64(t.Len()), LaterColumns: uint64(len(t.Rel)), Units: uint64(len(t.Units))}, groups, uint64(bytes)
}

func writeSupernodes[S scalar.Number](w *writer, factor *supernodal.Solver[S], groups []group) {
	t, d := factor.Tree, factor.Diagonal
	writeSlice(w, t.Perm)
	writeSlice(w, t.First)
	writeSlice(w, t.Parent)
	writeArray(w, uint64(t.Len()+1), func(s int) int64 { return int64(t.RelStart[s]) })
	writeSlice(w, t.Rel)
	writeArray(w, uint64(len(t.Units)), func(u int) int32 {
		if t.Units[u].Top {
			return 0
		}
		return t.Units[u].Hi - t.Units[u].Lo
	})
	if d != nil {
		writeSlice(w, d.Scale)
		writeSlice(w, d.Inverse)
		if factor.Twin == nil {
			writeSlice(w, d.Coupling)
		}
	}
	mover := rowMover[S]{Engine: panel.NewEngine(factor.Kernels), store: factor.Store, cursor: factor.Walk(false)}
	defer mover.cursor.Close()
	for i := 0; i < len(groups) && w.err == nil; i++ {
		packed := mover.packed(groups[i])
		mover.move(groups[i])
		w.err = mover.cursor.Err()
		writePiece(w, packed)
		w.endArray()
	}
}

func (w *writer) flush() error {
	if w.err != nil {
		return w.err
	}
	return w.out.Flush()
}

func (w *writer) write(data []byte) {
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}

// writePiece writes a part of an array, and spoils it.
func writePiece[E element](w *writer, piece []E) {
	swapOrder(piece)
	w.sum = checksum(w.sum, memory.Bytes(piece))
	w.write(memory.Bytes(piece))
}

func (w *writer) endArray() {
	w.write(binary.LittleEndian.AppendUint32(nil, w.sum))
	w.sum = 0
}

func writeArray[E element](w *writer, length uint64, at func(int) E) {
	piece := make([]E, min(length, groupEntries))
	for lo := 0; lo < int(length) && w.err == nil; lo += len(piece) {
		piece = piece[:min(len(piece), int(length)-lo)]
		for i := range piece {
			piece[i] = at(lo + i)
		}
		writePiece(w, piece)
	}
	w.endArray()
}

func writeSlice[E element](w *writer, x []E) {
	writeArray(w, uint64(len(x)), func(i int) E { return x[i] })
}

var typeBytes = [...]uint64{Float32: 4, Float64: 8, Complex64: 8, Complex128: 16}

// groupsStart returns the bytes before the first group of rows, or in LU before the first front.
func (h *Header) groupsStart() uint64 {
	return uint64(headerEnd) + sealedBytes(8*(h.Rows+1), 4*h.MatrixEntries, typeBytes[h.MatrixType]*h.MatrixEntries) + h.arrayBytes()
}

// arrayBytes are those of the factor's arrays.
func (h *Header) arrayBytes() uint64 {
	if h.IsLU() {
		return sealedBytes(h.luArrays()...)
	}
	diagonals := map[uint8]uint64{methodLDL: 3, methodSymmetric: 3, methodSide: 2}[h.Method]
	return sealedBytes(4*h.Rows, 4*(h.Supernodes+1), 4*h.Supernodes, 8*(h.Supernodes+1), 4*h.LaterColumns, 4*h.Units) +
		diagonals*sealedBytes(typeBytes[h.FactorType]*h.Rows)
}

func sealedBytes(arrays ...uint64) (total uint64) {
	for _, bytes := range arrays {
		total += bytes + checksumBytes
	}
	return total
}
