package factorfile

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
)

// A writer keeps its first error.
type writer struct {
	ctx context.Context
	out *bufio.Writer
	sum uint32
	err error
}

// Write saves a matrix and its factor. The bytes depend on their numbers alone.
func Write[T, S scalar.Number](ctx context.Context, out io.Writer, system refine.System[T], factor *supernodal.Solver[S], counts Counts) error {
	t, d := factor.Tree, factor.Diagonal
	h := Header{Method: methodCholesky, MatrixType: TypeOf[T](), FactorType: TypeOf[S](), Triangle: uint8(slices.Index(triangles, system.Triangle)),
		Rows: uint64(len(t.Perm)), MatrixEntries: uint64(system.Matrix.NNZ()),
		Supernodes: uint64(t.Len()), LaterColumns: uint64(len(t.Rel)), Units: uint64(len(t.Units)), Counts: counts}
	if d != nil {
		h.Method = methodLDL
	}
	groups, bytes := groupRows(t, scalar.Size[S](), math.MaxInt64)
	h.FileBytes = h.groupsStart() + uint64(bytes)

	w := &writer{ctx: ctx, out: bufio.NewWriter(out)}
	w.write(h.encode())
	start, columns := system.Matrix.Pattern().Arrays()
	writeArray(w, h.Rows+1, func(i int) int64 { return int64(start[i]) })
	writeArray(w, h.MatrixEntries, func(p int) int32 { return int32(columns[p]) })
	writeSlice(w, system.Matrix.Values())
	writeSlice(w, t.Perm)
	writeSlice(w, t.First)
	writeSlice(w, t.Parent)
	writeArray(w, h.Supernodes+1, func(s int) int64 { return int64(t.RelStart[s]) })
	writeSlice(w, t.Rel)
	writeArray(w, h.Units, func(u int) int32 {
		if t.Units[u].Top {
			return 0
		}
		return t.Units[u].Hi - t.Units[u].Lo
	})
	if d != nil {
		writeSlice(w, d.Scale)
		writeSlice(w, d.Inverse)
		writeSlice(w, d.Coupling)
	}
	mover := rowMover[S]{Engine: panel.NewEngine(factor.Kernels), store: factor.Store}
	for i := 0; i < len(groups) && w.err == nil; i++ {
		packed := mover.packed(groups[i])
		mover.move(groups[i])
		writePiece(w, packed)
		w.endArray()
	}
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
	w.sum = checksum(w.sum, bytesOf(piece))
	w.write(bytesOf(piece))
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

// groupsStart returns the bytes before the first group of rows.
func (h *Header) groupsStart() uint64 {
	sizes := [...]uint64{Float32: 4, Float64: 8, Complex64: 8, Complex128: 16}
	arrays := []uint64{8 * (h.Rows + 1), 4 * h.MatrixEntries, sizes[h.MatrixType] * h.MatrixEntries,
		4 * h.Rows, 4 * (h.Supernodes + 1), 4 * h.Supernodes, 8 * (h.Supernodes + 1), 4 * h.LaterColumns, 4 * h.Units}
	if h.IsLDL() {
		arrays = append(arrays, slices.Repeat([]uint64{sizes[h.FactorType] * h.Rows}, 3)...)
	}
	total := uint64(headerEnd)
	for _, bytes := range arrays {
		total += bytes + checksumBytes
	}
	return total
}
