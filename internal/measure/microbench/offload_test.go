package microbench

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// A pretendDevice is host memory apart from the buffers that it mirrors.
type pretendDevice struct {
	memory []float64
	used   int
}

func (d *pretendDevice) base() uint64 { return uint64(uintptr(unsafe.Pointer(&d.memory[0]))) }

func (d *pretendDevice) Allocate(bytes int) uint64 {
	start := d.used
	d.used += (bytes + 7) &^ 7
	return d.base() + uint64(start)
}

func (d *pretendDevice) Upload(dst uint64, src []byte) {
	copy(message.Bytes(d.memory)[dst-d.base():], src)
}
func (d *pretendDevice) Download(dst []byte, src uint64) {
	copy(dst, message.Bytes(d.memory)[src-d.base():])
}

func (d *pretendDevice) Product(rowStart, columns []int, values []float64, y, x uint64) func() {
	return func() {
		for i, end := range rowStart[1:] {
			sum := 0.0
			for k := rowStart[i]; k < end; k++ {
				sum += values[k] * d.memory[(x-d.base())/8:][columns[k]]
			}
			d.memory[(y-d.base())/8:][i] = sum
		}
	}
}

func TestMessagesAndProductsOnADevicePassTheirChecks(t *testing.T) {
	n, edges := testmatrix.Grid(9, 10)
	a := testmatrix.Definite[float64](rand.New(rand.NewPCG(1, 2)), n, edges)
	for _, direct := range []bool{false, true} {
		l := Launcher{3, func(body func(*message.Link) error) error {
			return message.Threads(t.Context(), 3, func(e *message.Link) error {
				return body(&message.Link{Network: &message.Resident{Network: e.Network, Memory: &pretendDevice{memory: make([]float64, 1<<12)}, Direct: direct}})
			})
		}}
		if table, err := PingPong(l, 4); err != nil || len(table) != 5 {
			t.Errorf("direct %v: ping-pong gives %v, %v", direct, table, err)
		}
		b := &Bench{Model: perftest.Model("go", 1)}
		if err := SplitSpMV(t.Context(), b, l, "grid", a, nil); err != nil || len(b.Cases) != 1 {
			t.Errorf("direct %v: the product gives %v, %v", direct, b.Cases, err)
		}
	}
}
