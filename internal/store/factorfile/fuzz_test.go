package factorfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// smallTree has a batch, a supernode without pivots, a top and two roots, in few bytes: most changes hit an index.
func smallTree() *symbolic.Tree {
	return &symbolic.Tree{Perm: []int32{2, 0, 1, 5, 3, 4}, First: []int32{0, 1, 2, 2, 3, 5, 6}, Parent: []int32{1, 4, 3, 4, -1, -1},
		RelStart: []int{0, 2, 3, 4, 6, 6, 6}, Rel: []int32{0, 1, 1, 2, 0, 1},
		Units: []symbolic.Unit{{Lo: 0, Hi: 3}, {Lo: 3, Hi: 4, Top: true}, {Lo: 4, Hi: 5, Top: true}, {Lo: 5, Hi: 6}}}
}

// saved returns the file of a factor that has ones all over a tree.
func saved[T, S scalar.Number](tree *symbolic.Tree, ldl bool, counts Counts) []byte {
	tree.LinkChildren()
	n, kernels := len(tree.Perm), must(kernel.For[S]())
	solver := supernodal.NewSolver(supernodal.NewStore(supernodal.NewLayout(tree, kernels.Lanes), kernels), 1)
	for _, block := range solver.Blocks {
		copy(block, slices.Repeat([]S{1}, len(block)))
	}
	if ones := slices.Repeat([]S{1}, n); ldl {
		solver.Diagonal = &supernodal.Diagonal[S]{Scale: ones, Inverse: ones, Coupling: make([]S, n)}
		solver.Diagonal.Coupling[3] = 2
	}
	var file bytes.Buffer
	a := must(crs.FromTriplets(n, n, []int{0, 0}, []int{0, n - 1}, []T{1, 2}))
	if err := Write(context.Background(), &file, Matrix[T]{a, crs.Upper}, solver, counts); err != nil {
		panic(err)
	}
	return file.Bytes()
}

// mend gives a file the length and the checksums that its content calls for, so that a change meets the checks behind
// them. It leaves the arrays alone if they would be large.
func mend(data []byte) []byte {
	var h Header
	if len(data) < headerEnd {
		return data
	}
	must(binary.Decode(data[preambleBytes:], binary.LittleEndian, &h))
	rest, body := data[headerEnd:], []byte(nil)
	if max(h.Rows, h.MatrixEntries, h.Supernodes, h.LaterColumns, h.Units) > 1<<10 {
		return append(h.encode(), rest...)
	}
	part := func(length uint64) []byte {
		content := bytes.Repeat([]byte{0x3f}, int(length)) // makes positive numbers of any type
		copy(content, rest)
		rest, body = rest[min(len(rest), len(content)+checksumBytes):], append(body, seal(content)...)
		return content
	}
	size := map[Type]uint64{Float32: 4, Float64: 8, Complex64: 8, Complex128: 16}
	part(8 * (h.Rows + 1))
	part(4 * h.MatrixEntries)
	part(size[h.MatrixType] * h.MatrixEntries)
	part(4 * h.Rows)
	first, _, starts := part(4*(h.Supernodes+1)), part(4*h.Supernodes), part(8*(h.Supernodes+1))
	part(4 * h.LaterColumns)
	part(4 * h.Units)
	for i := 0; h.IsLDL() && i < 3; i++ {
		part(size[h.FactorType] * h.Rows)
	}
	entries, le := uint64(0), binary.LittleEndian
	for s := range h.Supernodes {
		k, m := uint64(le.Uint32(first[4*s+4:])-le.Uint32(first[4*s:])), le.Uint64(starts[8*s+8:])-le.Uint64(starts[8*s:])
		entries += k*(k+1)/2 + k*m
	}
	if 0 < entries && entries < groupEntries {
		part(size[h.FactorType] * entries)
	}
	h.FileBytes = uint64(headerEnd + len(body))
	return append(h.encode(), body...)
}

var errLimit = errors.New("over the limit")

// allocated returns the bytes that a call allocates.
func allocated(call func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

// load reads a file, solves with it, and holds the reader to the memory that it asked for.
func load(t *testing.T, r io.Reader) (err error) {
	var asked int64
	limit := func(bytes int64) error {
		if bytes > 64<<20 {
			return errLimit
		}
		asked = max(asked, bytes)
		return nil
	}
	var use func()
	took := allocated(func() {
		var f *File
		if f, err = Open(r, limit); err == nil {
			use, err = readers[[2]Type{f.MatrixType, f.FactorType}](t, f, limit)
		}
	})
	// Slices that grow leave garbage, and the buffers of the kernels are the same for any file.
	if took > 3*asked+1<<20 {
		t.Errorf("the reader asked for %d bytes, and took %d", asked, took)
	}
	if _, named := errors.AsType[*factor.FormatError](err); err == nil {
		use()
	} else if !named && !errors.Is(err, errLimit) {
		t.Errorf("the error is a %T: %[1]v", err)
	}
	return err
}

var readers = map[[2]Type]func(*testing.T, *File, Limit) (func(), error){
	{Float32, Float32}: read[float32, float32], {Complex64, Complex64}: read[complex64, complex64],
	{Float64, Float32}: read[float64, float32], {Complex128, Complex64}: read[complex128, complex64],
	{Float64, Float64}: read[float64, float64], {Complex128, Complex128}: read[complex128, complex128],
}

func read[T, S scalar.Number](t *testing.T, f *File, limit Limit) (use func(), err error) {
	a, solver, err := Read[T, S](t.Context(), f, 1, limit)
	return func() {
		if !scalar.IsFinite(f.Flops) || f.Flops < 0 || max(f.NNZ, f.Delays, f.Replaced) > math.MaxInt64 {
			t.Errorf("the counts %+v were taken", f.Counts)
		}
		for _, columns := range []int{1, 3, 16} {
			x := crs.Dense[S]{Rows: int(f.Rows), Cols: columns, Stride: columns, Data: slices.Repeat([]S{1}, int(f.Rows)*columns)}
			finite := must(solver.Solve(t.Context(), x, x, supernodal.Both))
			if finite && slices.ContainsFunc(x.Data, func(x S) bool { return !scalar.IsFinite(x) }) {
				t.Errorf("%v is called finite", x.Data)
			}
		}
		var got bytes.Buffer
		if err := Write(t.Context(), &got, a, solver, f.Counts); err != nil || !bytes.Equal(got.Bytes(), must(io.ReadAll(io.NewSectionReader(f, 0, f.Size())))) {
			t.Errorf("what was read is written as another file, or fails with %v", err)
		}
	}, err
}

func FuzzAFileIsRefusedOrSolvesWithinItsMemory(f *testing.F) {
	for _, ldl := range []bool{false, true} {
		for _, save := range []func(*symbolic.Tree, bool, Counts) []byte{saved[float32, float32], saved[float64, float64], saved[complex128, complex64]} {
			file := save(smallTree(), ldl, Counts{NNZ: 12, Flops: 30})
			if !bytes.Equal(mend(file), file) {
				f.Fatal("a sound file is changed by mending")
			}
			f.Add(file)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = load(t, bytes.NewBuffer(data)) // a stream
		_ = load(t, bytes.NewReader(mend(data)))
	})
}

func TestEachSmallChangeUnderRightChecksumsIsRefusedOrHarmless(t *testing.T) {
	file, loaded := saved[float32, float32](smallTree(), true, Counts{}), 0
	for at := preambleBytes; at < len(file); at += 4 {
		for _, word := range []uint32{0, 1, 2, 3, 4, 5, 6, 7, math.MaxInt32, 1 << 31, math.MaxUint32} {
			changed := slices.Clone(file)
			binary.LittleEndian.PutUint32(changed[at:], word)
			if changed = mend(changed); load(t, bytes.NewReader(changed)) == nil && !bytes.Equal(changed, file) {
				loaded++
			}
		}
	}
	if loaded == 0 {
		t.Error("no changed file came as far as a solve")
	}
}

func TestManyEmptySupernodesTakeNoMoreMemoryThanWasAskedFor(t *testing.T) {
	const count = 50_000
	for _, top := range []bool{false, true} {
		tree := &symbolic.Tree{Perm: []int32{0}, First: make([]int32, count+1), Parent: slices.Repeat([]int32{-1}, count), RelStart: make([]int, count+1)}
		tree.First[count] = 1
		for s := range int32(count) {
			tree.Units = append(tree.Units, symbolic.Unit{Lo: s, Hi: s + 1, Top: top})
		}
		if err := load(t, bytes.NewReader(saved[float32, float32](tree, false, Counts{}))); err != nil {
			t.Error(err)
		}
	}
}
