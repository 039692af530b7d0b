package microbench

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A Multiplier is the memory of a device that can also multiply.
type Multiplier interface {
	message.Memory
	// Product returns a function that sets y = A x on the device, and waits for that.
	Product(rowStart, columns []int, values []float64, y, x uint64) func()
}

// residentStep is [product.step] for a rank whose buffers live on a [Multiplier]. The device packs the halo, as a
// product with rows of the identity, and receives its own straight into x.
func residentStep(l *message.Link, r *message.Resident, p *product[float64], own part) func() error {
	wanted, rowStart := own.wanted(), []int{0}
	for i := range wanted {
		rowStart = append(rowStart, i+1)
	}
	packed := make([]float64, len(wanted))
	put := func(values []float64) uint64 {
		r.Put(message.Bytes(values))
		return r.Address(message.Bytes(values))
	}
	device, x := r.Memory.(Multiplier), put(p.x)
	pack := device.Product(rowStart, wanted, slices.Repeat([]float64{1}, len(wanted)), put(packed), x)
	multiply := device.Product(p.rowStart, p.columns, p.values, put(p.y), x)
	transfers := haloTransfers(own, packed, p.x[own.colHi-own.colLo:])
	return func() error {
		pack()
		err := l.Exchange(transfers...)
		multiply()
		return err
	}
}
