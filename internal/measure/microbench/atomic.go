package microbench

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

type number interface {
	int32 | int64 | float32 | float64
}

// A counter is a number that threads share, alone on its cache lines. Its atomic operations work on its bits.
type counter[T number] struct {
	_     [16]uint64
	value T
	_     [16]uint64
}

func cast[To, From number](x From) To { return *(*To)(unsafe.Pointer(&x)) }

func (c *counter[T]) narrow() bool   { return unsafe.Sizeof(c.value) == 4 }
func (c *counter[T]) bits32() *int32 { return (*int32)(unsafe.Pointer(&c.value)) }
func (c *counter[T]) bits64() *int64 { return (*int64)(unsafe.Pointer(&c.value)) }

func (c *counter[T]) load() T {
	if c.narrow() {
		return cast[T](atomic.LoadInt32(c.bits32()))
	}
	return cast[T](atomic.LoadInt64(c.bits64()))
}

func (c *counter[T]) store(x T) {
	if c.narrow() {
		atomic.StoreInt32(c.bits32(), cast[int32](x))
	} else {
		atomic.StoreInt64(c.bits64(), cast[int64](x))
	}
}

func (c *counter[T]) swap(x T) T {
	if c.narrow() {
		return cast[T](atomic.SwapInt32(c.bits32(), cast[int32](x)))
	}
	return cast[T](atomic.SwapInt64(c.bits64(), cast[int64](x)))
}

func (c *counter[T]) compareAndSwap(old, x T) bool {
	if c.narrow() {
		return atomic.CompareAndSwapInt32(c.bits32(), cast[int32](old), cast[int32](x))
	}
	return atomic.CompareAndSwapInt64(c.bits64(), cast[int64](old), cast[int64](x))
}

// increment is the processor's atomic add. Floats have none, and retry a compare-and-swap.
func (c *counter[T]) increment() {
	switch one := T(1); {
	case one/2 != 0:
		c.incrementByRetry()
	case c.narrow():
		atomic.AddInt32(c.bits32(), 1)
	default:
		atomic.AddInt64(c.bits64(), 1)
	}
}

func (c *counter[T]) incrementByRetry() {
	for old := c.load(); !c.compareAndSwap(old, old+1); old = c.load() {
	}
}

// token is what update i of an exchange loop leaves in the counter. Each two in turn add up to 2.
func token[T number](i int) T { return T(2 * (i & 1)) }

// An atomicLoop does updates [lo, hi), and returns what it took out of the counter. That and what is left in the
// counter add up to the number of updates, unless some were lost.
type atomicLoop[T number] struct {
	operation, mode string
	run             func(c *counter[T], lo, hi int) (taken T)
}

func atomicLoops[T number]() []atomicLoop[T] {
	return []atomicLoop[T]{
		{"add", "serial", func(c *counter[T], lo, hi int) T {
			for range hi - lo {
				c.value++
			}
			return 0
		}},
		{"add", "atomic", func(c *counter[T], lo, hi int) T {
			for range hi - lo {
				c.increment()
			}
			return 0
		}},
		{"add", "unsynchronized", func(c *counter[T], lo, hi int) T {
			for range hi - lo {
				c.store(c.load() + 1)
			}
			return 0
		}},
		{"compare-and-swap", "serial", func(c *counter[T], lo, hi int) T {
			for expected := c.value; lo < hi; expected = c.value {
				if c.value == expected {
					c.value, lo = expected+1, lo+1
				}
			}
			return 0
		}},
		{"compare-and-swap", "atomic", func(c *counter[T], lo, hi int) T {
			for range hi - lo {
				c.incrementByRetry()
			}
			return 0
		}},
		{"compare-and-swap", "unsynchronized", func(c *counter[T], lo, hi int) T {
			for lo < hi {
				if expected := c.load(); c.load() == expected {
					c.store(expected + 1)
					lo++
				}
			}
			return 0
		}},
		{"exchange", "serial", func(c *counter[T], lo, hi int) (taken T) {
			for i := lo; i < hi; i++ {
				taken, c.value = taken+c.value, token[T](i)
			}
			return taken
		}},
		{"exchange", "atomic", func(c *counter[T], lo, hi int) (taken T) {
			for i := lo; i < hi; i++ {
				taken += c.swap(token[T](i))
			}
			return taken
		}},
		{"exchange", "unsynchronized", func(c *counter[T], lo, hi int) (taken T) {
			for i := lo; i < hi; i++ {
				taken += c.load()
				c.store(token[T](i))
			}
			return taken
		}},
	}
}

// Atomic updates one shared counter of each type in each way. The updates are even, and at most 2^23, so that single
// precision counts them exactly.
func (b *Bench) Atomic(ctx context.Context, updates int) error {
	return b.onPool(func(w *task.Worker) error {
		return cmp.Or(atomics[int32](ctx, b, w, updates), atomics[int64](ctx, b, w, updates),
			atomics[float32](ctx, b, w, updates), atomics[float64](ctx, b, w, updates))
	})
}

func atomics[T number](ctx context.Context, b *Bench, w *task.Worker, updates int) error {
	c, taken := new(counter[T]), make([]T, w.Threads())
	for _, loop := range atomicLoops[T]() {
		name := fmt.Sprintf("%s %T %s", loop.operation, c.value, loop.mode)
		var reached T
		exact := true
		seconds := b.bestOf(ctx, func() time.Duration {
			c.value = 0
			clear(taken)
			elapsed := timed(func() {
				if loop.mode == "serial" {
					taken[0] = loop.run(c, 0, updates)
				} else {
					probe.Split(w, updates, func(part, lo, hi int) { taken[part] = loop.run(c, lo, hi) })
				}
			})
			reached = c.value
			for _, x := range taken {
				reached += x
			}
			exact = exact && reached == T(updates)
			return elapsed
		})
		if !exact && loop.mode != "unsynchronized" || ctx.Err() != nil {
			return failedCheck(ctx, "%s lost updates", name)
		}
		size := float64(unsafe.Sizeof(c.value))
		err := b.Record(report.Case{Name: name, Size: int64(updates), Unit: "updates", Value: new(report.Count(reached)), Expected: new(report.Count(updates))},
			seconds, perf.Work{Traffic: []perf.Traffic{{Written: size * float64(updates), Footprint: size}}})
		if err != nil {
			return err
		}
	}
	return nil
}
