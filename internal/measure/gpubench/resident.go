package gpubench

import (
	"context"
	"math/bits"

	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/measure/microbench"
)

// WithMemory runs body on a thread whose context is the device's, as a library that takes its addresses needs.
// After an error of the device the memory does nothing, so that body still passes its messages.
func WithMemory(ctx context.Context, d *cuda.Device, body func(microbench.Multiplier) error) error {
	return run(ctx, d, 0, func(s *session) { s.Fail(body(memory{s})) })
}

type memory struct{ s *session }

func (m memory) Allocate(bytes int) uint64       { return uint64(m.s.allocate((bytes + 7) / 8)) }
func (m memory) Upload(dst uint64, src []byte)   { cuda.Upload(m.s.Device, cuda.Pointer(dst), src) }
func (m memory) Download(dst []byte, src uint64) { cuda.Download(m.s.Device, dst, cuda.Pointer(src)) }

func (m memory) Product(rowStart, columns []int, values []float64, y, x uint64) func() {
	s, rows := m.s, len(rowStart)-1
	logLanes := min(5, bits.Len(uint(len(values)/max(1, rows)/4))) // a lane takes two to four entries of a mean row
	launch := launcher(s, "spmv", blocksFor(rows<<logLanes),
		[...]word{word(y), upload(s, rowStart), upload(s, columns), upload(s, values), word(x), word(rows), word(logLanes)})
	return func() {
		launch()
		s.main.Synchronize()
	}
}
