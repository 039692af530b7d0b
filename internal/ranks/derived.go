package ranks

// The matrices that least squares makes of a scattered one. Each rank gets an equal share of their rows.

import (
	"math"
	"runtime"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/method/leastsquares"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// collectedTerms make the garbage of a merge worth a collection.
const collectedTerms = 1 << 17

// derive gives all ranks the same error.
func (h *rowsOf[T, S]) derive(c command) (*rowsOf[T, S], error) {
	rows, _ := h.wholeSize()
	t, err := leastsquares.TermsOf(c.Derivation, h.read(c), rows, h.wholeCols)
	if t.Shape[0] > math.MaxInt32 {
		err = &crs.LimitError{What: "the augmented system", Needed: int64(t.Shape[0]), Available: math.MaxInt32, Unit: "rows"}
	}
	if err := Agree(h.link, err); err != nil {
		return nil, err
	}
	d := &rowsOf[T, S]{rank: h.rank, terms: t.Values}
	if c.Derivation == leastsquares.Copy { // which shares the pattern
		d.piece = h.piece
		return d, d.keep(t.Pattern, make([]T, t.NNZ()))
	}
	start, columns := d.merge(t, c.Derivation >= leastsquares.Normal)
	if t.NNZ()+len(columns) > collectedTerms {
		runtime.GC()
	}
	return d, d.hold(t.Shape[1], start, columns, make([]T, len(columns)))
}

// merge returns the rank's rows of the union of all ranks' terms, and of the diagonal if that is asked for. It finds their route.
func (h *rowsOf[T, S]) merge(t leastsquares.Terms[T], diagonal bool) (start, columns []int) {
	key := func(i, j int) uint64 { return uint64(i)<<32 | uint64(j) }
	firstOf := func(rank int) int { return rank * t.Shape[0] / h.link.Size() }
	termStart, termColumns := t.Arrays()
	keys := make([]uint64, len(termColumns))
	for k, i := range t.Rows {
		for at := termStart[k]; at < termStart[k+1]; at++ {
			keys[at] = key(int(i), int(t.Cols[termColumns[at]]))
		}
	}
	r := route{starts: make([]int, h.link.Size()+1), asked: make([][]uint32, h.link.Size())}
	for rank := range r.starts {
		r.starts[rank], _ = slices.BinarySearch(keys, key(firstOf(rank), 0))
	}
	lists := swap(h.link, func(to int) []uint64 { return keys[r.starts[to]:r.starts[to+1]] })
	first, end, all := firstOf(h.link.Rank()), firstOf(h.link.Rank()+1), slices.Concat(lists...)
	for i := first; i < end && diagonal; i++ {
		all = append(all, key(i, i))
	}
	slices.Sort(all)
	all = slices.Compact(all)
	for from, list := range lists {
		r.asked[from] = make([]uint32, len(list))
		for k, key := range list {
			at, _ := slices.BinarySearch(all, key)
			r.asked[from][k] = uint32(at)
		}
	}
	h.ofTerms, start, columns = r, make([]int, end-first+1), make([]int, len(all))
	for at, key := range all {
		start[int(key>>32)-first+1]++
		columns[at] = int(uint32(key))
	}
	for i := range end - first {
		start[i+1] += start[i]
	}
	return start, columns
}

func (h *rowsOf[T, S]) update() {
	if h.ofTerms.starts == nil {
		h.Renew(h.terms())
		return
	}
	clear(h.Values())
	restore(h.link, &h.ofTerms, h.terms(), message.Packed(h.Values(), 1), message.Add)
	h.diagonal.Store(nil)
}

func (m *scattered[T, S]) Derive(d leastsquares.Derivation) (_ leastsquares.Shares[T], err error) {
	derived := &scattered[T, S]{world: m.world, threads: m.threads}
	if err := m.together(command{Op: opDerive, Derivation: d}, func(c command) { derived.own, err = m.own.derive(c) }); err != nil {
		return nil, err
	}
	return derived, err
}

func (m *scattered[T, S]) Update() error {
	return m.together(command{Op: opUpdate}, func(command) { m.own.update() })
}

func (m *scattered[T, S]) Drop() {
	_ = m.together(command{Op: opDrop}, func(c command) { delete(m.world.held, c.name) }) // a world that has ended holds nothing
}
