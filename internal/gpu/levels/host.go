package levels

import (
	"context"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Host is a [Machine] of plain loops, so that a schedule can be tested without a GPU. Its memory starts as NaN.
type Host[T crs.Scalar] struct{ hostMemory }

// In a hostMemory, an address is a chunk's number from 1, shifted, plus an offset in it.
type hostMemory struct {
	mu     sync.Mutex
	err    error
	chunks [][]byte
}

const chunkShift = 40

func (h *hostMemory) Do(body func()) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.err = nil
	body()
	return h.err
}

func (h *hostMemory) Fail(err error) bool {
	if h.err == nil {
		h.err = err
	}
	return h.err != nil
}

func (h *hostMemory) Room() int64 { return 1 << (chunkShift - 1) }
func (h *hostMemory) Release()    { h.chunks = nil }

func (h *hostMemory) Allocate(bytes int64, _ bool) cuda.Pointer {
	if h.err == nil {
		h.chunks = append(h.chunks, memory.Bytes(slices.Repeat([]uint64{math.MaxUint64}, int(bytes/8+1)))[:bytes:bytes])
	}
	return cuda.Pointer(len(h.chunks)) << chunkShift
}

func view[E any, I int | int32 | int64](h *hostMemory, at cuda.Pointer, n I) []E {
	if n == 0 || h.err != nil {
		return nil
	}
	bytes := h.chunks[at>>chunkShift-1][at&(1<<chunkShift-1):][:uintptr(n)*unsafe.Sizeof(*new(E))]
	return unsafe.Slice((*E)(unsafe.Pointer(&bytes[0])), n)
}

func entryOf[E any, I int | int32 | int64 | uint32](h *hostMemory, array cuda.Pointer, i I) *E {
	return &view[E](h, cuda.At[E](array, int64(i)), 1)[0]
}

func (h *hostMemory) Put(dst cuda.Pointer, src []byte)    { copy(view[byte](h, dst, len(src)), src) }
func (h *hostMemory) Get(dst []byte, src cuda.Pointer)    { copy(dst, view[byte](h, src, len(dst))) }
func (h *hostMemory) Upload(dst cuda.Pointer, src []byte) { h.Put(dst, src) }

// A hostFront is a front with the factor that it is a part of.
type hostFront[T crs.Scalar] struct {
	*Front
	*Arrays
	frontal.Number[T]
	h      *hostMemory
	number int32
	offset int32 // of its Child, if it was found by that
}

func frontOf[T crs.Scalar](h *hostMemory, a *Arrays, number int32) hostFront[T] {
	return hostFront[T]{entryOf[Front](h, a.Fronts, number), a, frontal.NewNumber[T](), h, number, 0}
}

func (f hostFront[T]) child(c int32) hostFront[T] {
	link := entryOf[Child](f.h, f.Arrays.Children, f.Child+c)
	child := frontOf[T](f.h, f.Arrays, link.Front)
	child.offset = link.Offset
	return child
}

func (f hostFront[T]) status() *Status { return entryOf[Status](f.h, f.Status, 0) }

func (f hostFront[T]) mirror(x T) T {
	if f.Complex && frontal.Form(f.Form) == frontal.Hermitian {
		return scalar.Conj(x)
	}
	return x
}

func (f hostFront[T]) panel(side, c int32) []T {
	return view[T](f.h, cuda.At[T](f.Panel, int64(side*f.K+c)*int64(f.Size)), f.Size)
}

// kept returns a side's labels and origins.
func (f hostFront[T]) kept(side int32) (labels, origins []int32) {
	both := view[int32](f.h, f.Labels, 2*f.Sides()*f.Summed)[2*side*f.Summed:]
	return both[:f.Summed], both[f.Summed:][:f.Summed]
}

// place returns the origin in its parent of row i of the front's update.
func (f hostFront[T]) place(parent *Front, i int32) int32 {
	if i < f.delayed() {
		return f.offset + i
	}
	return parent.Inherited + *entryOf[int32](f.h, f.Arrays.Rel, f.Front.Rel+int64(i-f.delayed()))
}

// eachOfUpdate visits the entries that are stored.
func (f hostFront[T]) eachOfUpdate(visit func(i, j int32, x *T)) {
	next := 0
	for j := range f.M {
		for i := range f.M {
			if i >= j || !f.isSymmetric() {
				visit(i, j, entryOf[T](f.h, f.Update, next))
				next++
			}
		}
	}
}

// SharedBytes is that of a [Machine]. It is little, so that a small test has fronts of both kinds.
func (h *Host[T]) SharedBytes() int64 { return 16 << 10 }

// Prepare is that of a [Machine]. These sweeps need no links.
func (h *Host[T]) Prepare(Arrays, rounds.Sweeps) {}

// Launch is that of a [Machine].
func (h *Host[T]) Launch(a Arrays, op Op) {
	if h.err != nil || entryOf[Status](&h.hostMemory, a.Status, 0).Halt < a.Serial {
		return
	}
	jobs := view[rounds.Job](&h.hostMemory, op.Jobs, op.Count)
	switch op.Kind {
	case Judge:
		h.judge(&a)
	case Whole:
		for _, job := range jobs {
			frontOf[T](&h.hostMemory, &a, job.Front).whole(op.SharedBytes)
		}
	default:
		h.launchLarge(&a, op.Kind, jobs)
	}
}

func (h *Host[T]) judge(a *Arrays) {
	status, number := entryOf[Status](&h.hostMemory, a.Status, 0), frontal.NewNumber[T]()
	inverse, coupling := view[T](&h.hostMemory, a.Inverse, a.N), view[T](&h.hostMemory, a.Coupling, a.N)
	bits := func(x T) uint64 { return math.Float64bits(number.FromBits(number.Bits(x))) }
	for p := range inverse {
		status.Least, status.Most = min(status.Least, bits(inverse[p])), max(status.Most, bits(inverse[p]), bits(coupling[p]))
		if inverse[p] == 0 && coupling[p] == 0 && (p == 0 || coupling[p-1] == 0) {
			status.Zeros++
		}
	}
}

// whole has so many bytes for the square. After a halt, a front whose children differ from the plan must not run.
func (f hostFront[T]) whole(bytes int) {
	if f.status().Halt <= f.Serial {
		return
	}
	record, chunks := *f.Front, len(f.h.chunks)
	f.Front, record.Square = &record, f.h.Allocate(int64(bytes), false)
	s := squareOf(f)
	s.assemble()
	s.scatter()
	if s.search(rounds.Job{Depth: f.Summed}, false); f.K >= 0 && f.status().Halt > f.Serial {
		s.finish()
	}
	f.h.chunks = f.h.chunks[:chunks]
}

func (h *Host[T]) launchLarge(a *Arrays, kind Kind, jobs []rounds.Job) {
	for _, job := range slices.Backward(jobs) {
		s := squareOf(frontOf[T](&h.hostMemory, a, job.Front))
		switch kind {
		case Assemble:
			s.assemble()
		case Scatter:
			s.scatter()
		case Step:
			s.step(job)
		case Update:
			s.update()
		case Search:
			s.search(job, true)
		default:
			s.finish()
		}
	}
}

func (s *square[T]) assemble() {
	clear(s.entries)
	*s.progress = progress{}
	for side := range s.Sides() {
		for j := range s.Summed {
			s.alive[side][j], s.labels[side][j], s.queue[side][(j+s.Summed-s.Inherited)%s.Summed] = 1, s.Own+j-s.Inherited, j
		}
	}
	for c := range s.Front.Children {
		child := s.child(c)
		for side := range s.Sides() {
			labels, _ := child.kept(side)
			copy(s.labels[side][child.offset:], labels[child.K:])
		}
		child.eachOfUpdate(func(i, j int32, x *T) { *s.stored(child.place(s.Front, i), child.place(s.Front, j)) += *x })
	}
}

func (s *square[T]) scatter() {
	for j := s.Inherited; j < s.Summed; j++ {
		span := view[uint32](s.h, cuda.At[uint32](s.EntryStart, int64(s.Own+j-s.Inherited)), 2)
		for p := span[0]; p < span[1]; p++ {
			e := *entryOf[symbolic.Entry](s.h, s.Entries, p)
			power, i := int(*entryOf[int16](s.h, s.Powers, e.Source)), s.Inherited+int32(e.Column())
			switch x := *entryOf[T](s.h, s.Values, e.Source) * s.FromReal(frontal.TwoTo(power>>1)) * s.FromReal(frontal.TwoTo(power-power>>1)); {
			case !e.Mirrored():
				*s.stored(i, j) += s.mirror(x)
			case s.isSymmetric():
				*s.stored(i, j) += x
			default:
				*s.stored(j, i) += x
			}
		}
	}
}

func (s *square[T]) finish() {
	for side := range s.Sides() {
		labels, origins := s.kept(side)
		for c, origin := range s.order[side] {
			labels[c], origins[c] = s.labels[side][origin], origin
		}
		for c := range s.K {
			*entryOf[int32](s.h, s.Pivots, int64(side)*s.N+int64(s.First+c)) = *entryOf[int32](s.h, s.Perm, labels[c])
			*entryOf[T](s.h, s.Inverse, s.First+c), *entryOf[T](s.h, s.Coupling, s.First+c) = s.inverse[c], s.coupling[c]
			for i, column := c+1, s.panel(side, c); i < s.Size; i++ {
				switch origin := s.origin(side, i); {
				case i == c+1 && s.coupling[c] != 0:
					column[i] = 0
				case side == 0:
					column[i] = s.lower[c*s.Size+origin]
				default:
					column[i] = s.upper[c*s.Size+origin] * s.inverse[c]
				}
			}
		}
	}
	s.eachOfUpdate(func(i, j int32, x *T) {
		i, j, from := s.origin(0, s.K+i), s.origin(1, s.K+j), int32(0)
		if min(i, j) < s.Summed {
			from = s.earlier
		}
		*x = s.less(i, j, from, s.K)
	})
}

// Solve is that of a [Machine].
func (h *Host[T]) Solve(ctx context.Context, a Arrays, s rounds.Sweeps, x, b crs.Dense[T]) (finite bool) {
	var lists [3][]rounds.Tile
	for i := range lists {
		lists[i] = slices.Clone(view[rounds.Tile](&h.hostMemory, s.Tiles[i], s.Counts[i]))
	}
	forward := slices.Concat(lists[rounds.Twigs], lists[rounds.Forward])
	slices.Reverse(lists[rounds.Twigs])
	finite, back := true, a
	back.Side = a.Sides() - 1 - a.Side
	for c := 0; c < b.Cols && b.Rows > 0 && !h.Fail(ctx.Err()); c++ {
		work := view[T](&h.hostMemory, s.Space, s.Stride())
		for i := range work {
			work[i] = scalar.FromReal[T](math.NaN())
		}
		y, solution, updates := work[:a.N], work[a.N:][:a.N], work[2*a.N:]
		for _, tile := range forward {
			frontOf[T](&h.hostMemory, &a, tile.Front).forward(tile, b.Data[c:], b.Stride, y, updates)
		}
		for _, tile := range slices.Concat(lists[rounds.Backward], lists[rounds.Twigs]) {
			frontOf[T](&h.hostMemory, &back, tile.Front).backward(tile, y, solution)
		}
		for label, value := range solution {
			row, weight := frontOf[T](&h.hostMemory, &back, 0).rowOf(int32(label))
			value *= weight
			x.Data[row*x.Stride+c], finite = value, finite && scalar.IsFinite(value)
		}
	}
	return finite
}

// rowOf returns a label's row of the vectors, and its scale.
func (f hostFront[T]) rowOf(label int32) (row int, weight T) {
	row = int(*entryOf[int32](f.h, f.Perm, label))
	at := int64(f.Side)*f.N + int64(row)
	if f.Places != 0 {
		row = int(*entryOf[int32](f.h, f.Places, at))
	}
	if f.Probed != 0 {
		return row, 1
	}
	return row, f.FromReal(*entryOf[float64](f.h, f.Scales, at))
}

func (f hostFront[T]) forward(tile rounds.Tile, b []T, stride int, y, updates []T) {
	labels, origins := f.kept(f.Side)
	lo, hi := tile.Rows(f.Size)
	sums := make([]T, f.Size) // by origins
	for c := range f.Front.Children {
		child := f.child(c)
		for i := range child.M {
			sums[child.place(f.Front, i)] += updates[child.Vector+int64(i)]
		}
	}
	for i := lo; i < hi; i++ {
		sum := sums[i]
		if i < f.Summed {
			sum = sums[origins[i]]
		}
		for c := range min(i, f.K) {
			sum -= f.panel(f.Side, c)[i] * y[f.First+c]
		}
		if i < f.K {
			row, weight := f.rowOf(labels[i])
			y[f.First+i] = sum + weight*b[row*stride]
		} else {
			updates[f.Vector+int64(i-f.K)] = sum
		}
	}
}

func (f hostFront[T]) backward(tile rounds.Tile, y, x []T) {
	labels, _ := f.kept(f.Side)
	labels = slices.Concat(labels, view[int32](f.h, cuda.At[int32](f.Columns, f.Front.Rel), f.Size-f.Summed))
	inverse, coupling := view[T](f.h, f.Inverse, f.N), view[T](f.h, f.Coupling, f.N)
	lo, hi := tile.Rows(f.K)
	for c := hi - 1; c >= lo; c-- {
		p := f.First + c
		sum := inverse[p] * y[p]
		switch {
		case coupling[p] != 0:
			sum += coupling[p] * y[p+1]
		case p > 0 && coupling[p-1] != 0:
			sum += f.mirror(coupling[p-1]) * y[p-1]
		case inverse[p] == 0:
			sum = y[p] / frontal.Negligible
		}
		for i, column := c+1, f.panel(f.Side, c); i < f.Size; i++ {
			sum -= f.mirror(column[i]) * x[labels[i]]
		}
		x[labels[c]] = sum
	}
}
