package gpufactor

import (
	"sync"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Swept is a whole factor, within a call on its device.
type Swept struct {
	Values, Vectors cuda.Pointer
	// Sweep queues the solve of so many of the vectors, in place.
	Sweep func(width int)
}

// A Refinery is the residuals of a matrix beside its factor. It takes memory on the device at its first use.
type Refinery struct {
	device *cuda.Device
	lend   func(body func(Swept)) error
	listed sync.WaitGroup
	fresh  atomic.Bool // the device has the values of a matrix that is wider than the factor

	owner *cuda.Owner
	start []int64 // of the whole rows; nil once the device has them
	terms []term
	args  benchArgs
}

type term struct{ source, column uint32 }

// benchArgs are the kernels' parameters, as refine.cu declares them.
type benchArgs struct {
	start, terms, values, b, x, trial, residual, swept, norms cuda.Pointer
	n, width                                                  int64
	kept, triesOut                                            uint32
	scales                                                    [rounds.SweepWidth]float64
}

// NewRefinery lists the matrix by whole rows in the background, while the device factors it.
func NewRefinery(d *cuda.Device, p *crs.Pattern, form refine.Form, lend func(body func(Swept)) error) *Refinery {
	r := &Refinery{device: d, lend: lend}
	r.listed.Go(func() { r.start, r.terms = listRows(p, form) })
	return r
}

func listRows(p *crs.Pattern, form refine.Form) ([]int64, []term) {
	n, _ := p.Dims()
	start := memory.Make[int64](n + 2)
	form.EachEntry(p, func(i, _, _ int, _ bool) { start[i+2]++ })
	for i := range n {
		start[i+2] += start[i+1]
	}
	terms := memory.Raw[term](int(start[n+1]))
	form.EachEntry(p, func(i, j, at int, image bool) {
		if image && form.Hermitian {
			j |= 1 << 31
		}
		terms[start[i+1]] = term{uint32(at), uint32(j)}
		start[i+1]++
	})
	return start[:n+1], terms
}

// Forget is told of each new matrix. Like Close, it does nothing to nil.
func (r *Refinery) Forget() {
	if r != nil {
		r.fresh.Store(false)
	}
}

// Close returns the memory.
func (r *Refinery) Close() error {
	if r == nil {
		return nil
	}
	r.listed.Wait()
	return cuda.UnlessClosed(r.device.Do(func() {
		if r.owner != nil {
			r.owner.Release()
		}
		r.owner, r.start, r.terms = nil, nil, nil
	}))
}

// Polishers returns those of an [engine.Polished] whose factor is in S. Nil has none.
func Polishers[S crs.Scalar](r *Refinery) []any {
	switch {
	case r == nil:
		return nil
	case scalar.IsComplex[S]():
		return []any{polisher[complex64](r, typeName[S]()), polisher[complex128](r, typeName[S]())}
	}
	return []any{polisher[float32](r, typeName[S]()), polisher[float64](r, typeName[S]())}
}

// allocate reports whether the device has room for numbers of so many bytes. The values have their own place if it is given.
func (r *Refinery) allocate(element, valueBytes int64) bool {
	if r.owner != nil {
		return true
	}
	r.listed.Wait()
	a := &r.args
	a.n = int64(len(r.start) - 1)
	block := element * a.n * rounds.SweepWidth
	parts := []cuda.Part{cuda.CopyOf(&a.start, r.start), cuda.CopyOf(&a.terms, r.terms), {At: &a.values, Bytes: valueBytes},
		{At: &a.b, Bytes: block}, {At: &a.x, Bytes: block}, {At: &a.trial, Bytes: block}, {At: &a.residual, Bytes: block},
		{At: &a.norms, Bytes: cuda.Bytes(make([]refine.Norms, rounds.SweepWidth))}}
	if cuda.Total(parts) > room(r.device) {
		return false
	}
	owner := r.device.NewOwner()
	cuda.Lay(parts, owner.Allocate(cuda.Total(parts)), func(at cuda.Pointer, data []byte) { cuda.Upload(r.device, at, data) })
	if r.device.Fail(nil) {
		owner.Release()
		return false
	}
	r.owner, r.start, r.terms = owner, nil, nil
	return true
}

func polisher[T crs.Scalar](r *Refinery, factorType string) refine.Polisher[T] {
	return func(a refine.System[T], x, b crs.Dense[T], given bool, body func(refine.Bench)) (lent bool, err error) {
		var wide []T
		if factorType != typeName[T]() {
			wide = a.Matrix.Values()
		}
		polish := func(s Swept) {
			if lent = b.Rows > 0 && r.allocate(int64(scalar.Size[T]()), cuda.Bytes(wide)); !lent {
				return
			}
			bench := newBench(r, s, "_"+typeName[T]()+"_"+factorType)
			if wide == nil {
				bench.values = s.Values
			} else if !r.fresh.Load() {
				cuda.Upload(r.device, bench.values, wide)
				r.fresh.Store(!r.device.Fail(nil))
			}
			var m mover[T]
			for lo := 0; lo < b.Cols && !r.device.Fail(nil); lo += rounds.SweepWidth {
				hi := min(b.Cols, lo+rounds.SweepWidth)
				bench.width, bench.changed = int64(hi-lo), !given
				if m.upload(r.device, bench.b, vectors.Columns(b, lo, hi)); given {
					m.upload(r.device, bench.x, vectors.Columns(x, lo, hi))
				} else {
					bench.main.Set(bench.x, 0, int64(scalar.Size[T]())*bench.n*bench.width)
				}
				if body(bench); bench.changed {
					m.download(r.device, vectors.Columns(x, lo, hi), bench.x)
				}
			}
		}
		err = r.lend(func(s Swept) { r.device.Judge(func() { polish(s) }) })
		return lent, err
	}
}

type bench struct {
	benchArgs
	device                        *cuda.Device
	main                          *cuda.Stream
	sweep                         func(width int)
	measure, lower, correct, keep cuda.Kernel
	changed                       bool
}

func newBench(r *Refinery, s Swept, suffix string) *bench {
	module := loadModule(r.device, "refine")
	b := &bench{benchArgs: r.args, device: r.device, main: r.device.Streams[0], sweep: s.Sweep,
		measure: module.Kernel("measure" + suffix), lower: module.Kernel("lower" + suffix), correct: module.Kernel("correct" + suffix), keep: module.Kernel("keep" + suffix)}
	b.swept = s.Vectors
	return b
}

const benchThreads = 256

func (b *bench) eachEntry(kernel cuda.Kernel) {
	cuda.Launch(b.main, kernel, cuda.Grid{Blocks: int((b.n*b.width + benchThreads - 1) / benchThreads), Threads: benchThreads}, b.benchArgs)
}

func (b *bench) norms(triesOut uint32) []refine.Norms {
	const rowsPerBlock, blocksPerMultiprocessor = benchThreads / 4, 8
	norms, blocks := make([]refine.Norms, b.width), min(int(b.n/rowsPerBlock)+1, blocksPerMultiprocessor*b.device.Multiprocessors)
	b.triesOut = triesOut
	b.main.Set(b.benchArgs.norms, 0, cuda.Bytes(norms))
	cuda.Launch(b.main, b.measure, cuda.Grid{Blocks: blocks * int(b.width), Threads: benchThreads}, b.benchArgs)
	b.device.Get(memory.Bytes(norms), b.benchArgs.norms)
	return norms
}

func (b *bench) Measure() []refine.Norms { return b.norms(0) }

func (b *bench) Try(scales []float64) []refine.Norms {
	copy(b.scales[:], scales)
	b.eachEntry(b.lower)
	b.sweep(int(b.width))
	b.eachEntry(b.correct)
	return b.norms(1)
}

func (b *bench) Keep(columns uint32) {
	b.kept, b.changed = columns, b.changed || columns != 0
	b.eachEntry(b.keep)
}
