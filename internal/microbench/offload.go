package microbench

import (
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/message"
	"github.com/tacho-solver/tacho/internal/transport"
)

// A Multiplier is the memory of a device that can also multiply.
type Multiplier interface {
	transport.Memory
	// Product returns a function that sets y = A x on the device, and waits for that.
	Product(rowStart, columns []int, values []float64, y, x uint64) func()
}

// ResidentSpMV is [SplitSpMV] where each endpoint is a [*transport.Resident] on a [Multiplier]. The device packs the
// halo, as a product with rows of the identity, and receives its own straight into x.
func ResidentSpMV(ctx context.Context, b *Bench, l Launcher, name string, a *crs.Matrix[float64]) error {
	parts := splitRows(a.Pattern(), l.Ranks)
	halo, err := haloPong(l, parts, bits.Len(uint(8*haloMessage(parts)))+1)
	if err != nil {
		return err
	}
	seconds, err := l.times(func(e transport.Endpoint) ([]float64, error) {
		r, ok := e.(*transport.Resident)
		if !ok {
			return nil, errors.New("the endpoint has no device")
		}
		own := parts[e.Rank()]
		p, err := newProduct(a, own)
		if err != nil {
			return nil, err
		}
		defer p.free()
		best, err := bestOnRanks(e, b.Patience, residentStep(r, p, own))
		if err != nil {
			return nil, err
		}
		r.Get(message.Bytes(p.y))
		return []float64{best}, p.check(ctx, a, own.rowLo)
	})
	if err != nil || seconds == nil {
		return err
	}
	return recordSpMV(b, name, a, parts, halo, seconds[0])
}

// residentStep puts a product on the device, and returns the function that exchanges its halo and multiplies.
func residentStep(r *transport.Resident, p *product[float64], own part) func() error {
	var wanted []int
	rowStart := []int{0}
	for _, l := range own.sends {
		for _, j := range l.columns {
			wanted, rowStart = append(wanted, j-own.colLo), append(rowStart, len(rowStart))
		}
	}
	packed := make([]float64, len(wanted))
	put := func(values []float64) uint64 {
		r.Put(message.Bytes(values))
		return r.Address(message.Bytes(values))
	}
	cut := func(values []float64, links []link) (messages []transport.Message) {
		for _, l := range links {
			messages, values = append(messages, transport.Message{Peer: l.peer, Data: message.Bytes(values[:len(l.columns)])}), values[len(l.columns):]
		}
		return messages
	}
	device, x := r.Memory.(Multiplier), put(p.x)
	pack := device.Product(rowStart, wanted, slices.Repeat([]float64{1}, len(wanted)), put(packed), x)
	multiply := device.Product(p.rowStart, p.columns, p.values, put(p.y), x)
	sends, receives := cut(packed, own.sends), cut(p.x[own.colHi-own.colLo:], own.receives)
	return func() error {
		pack()
		err := r.Exchange(sends, receives)
		multiply()
		return err
	}
}
