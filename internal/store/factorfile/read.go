package factorfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A File is a saved factor whose header is sound, and whose length is the one that the header gives.
type File struct {
	Header
	*io.SectionReader
	// Space, if the caller sets it, takes the blocks of the factor. Limits are then asked for the pool in their place.
	Space *scratch.Space
}

// smallBytes are those of the loaded matrix and of the factor's arrays, but not of LU's fronts. The indices of the matrix
// grow to twice their size, the steps of LU are copied, and the layout and the plan take some more.
func (f *File) smallBytes() int64 {
	if f.IsLU() {
		return 2 * int64(f.groupsStart())
	}
	return int64(f.groupsStart() + 8*f.MatrixEntries + 64*f.Supernodes + 256*f.Units)
}

// leastBytes is what the header shows that loading takes.
func (f *File) leastBytes() int64 {
	if f.Space != nil {
		return f.smallBytes() + int64(f.Space.PoolPages())*scratch.Page
	}
	return f.smallBytes() + int64(f.FileBytes-f.groupsStart())
}

// Demand estimates, from the header, what the factor takes in a scratch file.
func (f *File) Demand() scratch.Demand {
	const bytesPerFrontRow = 160
	rest, size := int64(f.FileBytes-f.groupsStart()), int64(typeBytes[f.FactorType])
	// A front of m columns brings m^2 / 2 entries, and a block ends with the panel that takes it past its share.
	front := int64(min(float64(f.Rows), math.Sqrt(2*float64(rest/size)))) + 4*kernel.MaxLanes
	block := max(supernodal.LeastPagedBlock*size, rest/supernodal.PagedShare) + symbolic.MaxPanel*front*size + 2*scratch.Page
	d := scratch.Demand{Fixed: f.smallBytes() + int64(f.Rows)*size, Pool: 2 * block, Disk: rest + rest/8 + int64(f.Units)*scratch.Page}
	if f.IsLU() {
		d.Fixed += bytesPerFrontRow * int64(f.Rows)
	}
	return d
}

// A Matrix is whole if Triangle is zero, and else that triangle stands for it.
type Matrix[T scalar.Number] struct {
	Matrix   *crs.Matrix[T]
	Triangle crs.Triangle
}

// A Limit returns an error if so many bytes may not be allocated.
type Limit func(bytes int64) error

// Open reads the header of the file that takes the rest of r. A stream that cannot seek is read into memory.
func Open(r io.Reader, limit Limit) (*File, error) {
	first := make([]byte, headerEnd)
	n, err := io.ReadFull(r, first)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	f := new(File)
	if f.Header, err = decodeHeader(first[:n]); err != nil {
		return nil, err
	}
	const maxCount = 1 << 56 // keeps the sums of the arrays' bytes from wrapping round
	if max(f.Rows, f.Supernodes) >= math.MaxInt32 || max(f.MatrixEntries, f.LaterColumns, f.Units, f.FileBytes) > maxCount || f.groupsStart() > f.FileBytes {
		return nil, invalid("the counts in its header are out of range")
	}
	if f.SectionReader = inPlace(r); f.SectionReader == nil {
		if f.SectionReader, err = inMemory(first, r, int64(f.FileBytes), limit); err != nil {
			return nil, err
		}
	}
	switch size := uint64(f.Size()); {
	case size < f.FileBytes:
		return nil, errorf("the saved factor is cut off: the file has %d of its %d bytes", size, f.FileBytes)
	case size > f.FileBytes:
		return nil, invalid("the file goes on past its %d bytes", f.FileBytes)
	}
	return f, nil
}

// inPlace returns the file whose header was just read from r, or nil if r is a stream.
func inPlace(r io.Reader) *io.SectionReader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(-int64(headerEnd), io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, _ := file.Seek(0, io.SeekEnd)
	return io.NewSectionReader(file, start, end-start)
}

// inMemory reads up to a byte more than the file should have. Its memory follows the bytes that arrive.
func inMemory(data []byte, r io.Reader, size int64, limit Limit) (*io.SectionReader, error) {
	for int64(len(data)) <= size {
		length := min(4*int64(len(data)), size+1)
		if err := limit(length); err != nil {
			return nil, err
		}
		larger := make([]byte, length)
		n, err := io.ReadFull(r, larger[copy(larger, data):])
		if data = larger[:len(data)+n]; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

// Read loads the matrix and the factor, whose types are the header's.
func Read[T, S scalar.Number](ctx context.Context, f *File, threads int, limit Limit) (system Matrix[T], factor *supernodal.Solver[S], err error) {
	if err := limit(f.leastBytes()); err != nil {
		return system, nil, err
	}
	r := &reader{ctx: ctx, file: f, offset: int64(headerEnd)}
	if system, err = readSystem[T](r); err != nil {
		return system, nil, err
	}
	factor, err = readSupernodes[S](r, &f.Header, threads, func(bytes int64) error { return limit(f.smallBytes() + bytes) })
	return system, factor, err
}

func readSupernodes[S scalar.Number](r *reader, h *Header, threads int, limit Limit) (*supernodal.Solver[S], error) {
	kernels, err := kernel.For[S]()
	if err != nil {
		return nil, err
	}
	tree, err := r.readTree(h)
	if err != nil {
		return nil, err
	}
	diagonal, err := readDiagonal[S](r, h, tree)
	if err != nil {
		return nil, err
	}
	groups, size := groupRows(tree, scalar.Size[S](), r.file.Size()-r.offset)
	if size > r.file.Size()-r.offset || h.Method != methodSide && size != r.file.Size()-r.offset {
		return nil, invalid("the sizes of its supernodes are out of range for its length")
	}
	store, err := newStore(tree, kernels, r.file.Space, h.Method == methodSide, limit)
	if err != nil {
		return nil, err
	}
	store.Unconjugated = h.IsComplexSymmetric() || h.Method == methodSide
	if err := readRows(r, store, groups, threads); err != nil {
		return nil, err
	}
	r.offset += size
	factor := supernodal.NewSolver(store, threads)
	factor.Diagonal = diagonal
	return factor, checkPivots(factor)
}

func newStore[S scalar.Number](t *symbolic.Tree, kernels *kernel.Set[S], space *scratch.Space, paired bool, limit Limit) (*supernodal.Store[S], error) {
	if space == nil {
		l := supernodal.NewLayout(t, kernels.Lanes)
		if err := limit(int64(l.Elements()) * int64(scalar.Size[S]())); err != nil {
			return nil, err
		}
		return supernodal.NewStore(l, kernels), nil
	}
	l := supernodal.NewPagedLayout(t, kernels.Lanes)
	pages := l.BlockPages(scalar.Size[S](), 0)
	if least := 2 * slices.Max(append(pages, 0)); least > space.PoolPages() {
		return nil, &crs.LimitError{What: "the largest part of the saved factor", Needed: int64(least) * scratch.Page, Available: int64(space.PoolPages()) * scratch.Page}
	}
	regions, err := space.Reserve(1, pages)
	if err != nil {
		return nil, err
	}
	store := supernodal.NewEmptyStore(l, kernels)
	store.Page(regions[0], len(pages), paired)
	return store, nil
}

// A reader takes the arrays of a file in order, and keeps its first error.
type reader struct {
	ctx    context.Context
	file   *File
	offset int64
	err    error
}

// errChecksum stands for the damage to a part that the caller names.
var errChecksum = errors.New("wrong checksum")

// readSealed fills x from an offset, and checks it against the checksum that follows.
func readSealed[E element](r *reader, x []E, offset int64) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	data, sum := memory.Bytes(x), make([]byte, checksumBytes)
	for _, part := range [][]byte{data, sum} {
		if n, err := r.file.ReadAt(part, offset); n < len(part) && errors.Is(err, io.EOF) {
			return errorf("the saved factor was cut off while it was read")
		} else if n < len(part) {
			return err
		}
		offset += int64(len(part))
	}
	if checksum(0, data) != binary.LittleEndian.Uint32(sum) {
		return errChecksum
	}
	swapOrder(x)
	return nil
}

func readArray[E element](r *reader, name string, length uint64) []E {
	if r.err != nil {
		return nil
	}
	x := make([]E, length)
	if r.err = readSealed(r, x, r.offset); errors.Is(r.err, errChecksum) {
		r.err = damaged(name)
	}
	r.offset += int64(len(memory.Bytes(x))) + checksumBytes
	return x
}

func readInts[E int32 | int64](r *reader, name string, length uint64) []int {
	stored := readArray[E](r, name, length)
	ints := make([]int, len(stored))
	for i, x := range stored {
		ints[i] = int(x)
	}
	return ints
}

func readSystem[T scalar.Number](r *reader) (s Matrix[T], err error) {
	h := &r.file.Header
	start, columns := readInts[int64](r, "the matrix's row starts", h.Rows+1), readInts[int32](r, "the matrix's columns", h.MatrixEntries)
	values := readArray[T](r, "the matrix's values", h.MatrixEntries)
	if r.err != nil {
		return s, r.err
	}
	s.Triangle = triangles[h.Triangle]
	if s.Matrix, err = crs.New(int(h.Rows), int(h.Rows), start, columns, values); err != nil {
		return s, invalid("an index of the matrix is out of range or out of order: %v", err)
	}
	// The first test spares the copy of a triangle that the second makes.
	if s.Matrix.CheckFinite() != nil {
		if err := s.Matrix.Triangle(s.Triangle, 0).CheckFinite(); err != nil {
			return s, invalid("in the matrix, %v", err)
		}
	}
	return s, nil
}

func (r *reader) readTree(h *Header) (*symbolic.Tree, error) {
	t := new(symbolic.Tree)
	t.Perm = readArray[int32](r, "the permutation", h.Rows)
	t.First = readArray[int32](r, "the supernodes' first pivots", h.Supernodes+1)
	t.Parent = readArray[int32](r, "the supernodes' parents", h.Supernodes)
	t.RelStart = readInts[int64](r, "the supernodes' column starts", h.Supernodes+1)
	t.Rel = readArray[int32](r, "the supernodes' columns", h.LaterColumns)
	units := readArray[int32](r, "the units", h.Units)
	if r.err != nil {
		return nil, r.err
	}
	if err := cmp.Or(checkPermutation(t.Perm), checkSupernodes(t)); err != nil {
		return nil, err
	}
	t.LinkChildren()
	return t, setUnits(t, units)
}

func readDiagonal[S scalar.Number](r *reader, h *Header, t *symbolic.Tree) (*supernodal.Diagonal[S], error) {
	if h.Method == methodCholesky {
		return nil, nil
	}
	d := new(supernodal.Diagonal[S])
	d.Scale = readArray[S](r, "the scaling", h.Rows)
	d.Inverse = readArray[S](r, "the diagonal of D", h.Rows)
	if h.IsLDL() {
		d.Coupling = readArray[S](r, "the couplings of D", h.Rows)
	}
	if r.err != nil {
		return nil, r.err
	}
	return d, checkDiagonal(d, t)
}

func readRows[S scalar.Number](r *reader, store *supernodal.Store[S], groups []group, threads int) error {
	cursor := store.Walk(true)
	if cursor != nil {
		threads = 1
	}
	movers, errs := make([]*rowMover[S], threads), make([]error, len(groups))
	var failed atomic.Bool
	// A task fills a few huge pages, so that threads seldom wait for each other's first touch.
	const groupsPerTask = 16
	task.Chunks(threads, len(groups), groupsPerTask, func(worker, lo, hi int) {
		if failed.Load() {
			return
		}
		if movers[worker] == nil {
			movers[worker] = &rowMover[S]{Engine: panel.NewEngine(store.Kernels), store: store, cursor: cursor, toStore: true}
		}
		for i, m := lo, movers[worker]; i < hi; i++ {
			g := groups[i]
			if errs[i] = readSealed(r, m.packed(g), r.offset+g.offset); errors.Is(errs[i], errChecksum) {
				errs[i] = damaged(fmt.Sprintf("rows %d to %d of the factor", g.first+1, g.end))
			}
			if errs[i] != nil {
				failed.Store(true)
				return
			}
			m.move(g)
		}
	})
	return cmp.Or(append(errs, cursor.Close())...)
}
