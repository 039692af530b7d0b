package matrixmarket

import (
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/rowsort"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A key packs an entry's row, its column, and a last bit that is set if the file stores its mirror image instead.
// Keys sort by rows, and become the column indices in place, so the rows of the entries take no memory.
func newKey(i, j int) int { return i<<32 | j<<1 }
func rowOf(key int) int   { return key >> 32 }
func colOf(key int) int   { return int(uint32(key) >> 1) }

const (
	// growth is the factor by which storage steps up to the declared count. Untouched pages cost nothing, so it can
	// be large: the last step copies a sixteenth of the entries.
	growth = 16
	// firstEntries may be reserved on the header's word alone.
	firstEntries = 1 << 18
)

// entries collects a file's entries in the order that it lists them.
type entries[T crs.Scalar] struct {
	header Header
	config config
	side   crs.Triangle // where the entries go; 0 for all of a general file
	image  rowsort.Image
	// believed is the count that the file's size makes plausible.
	believed int

	moving sync.RWMutex // held shared by a copy into the slices, and alone to replace them
	keys   []int
	values []T
	length int

	imaginary []imaginaryEntry
}

func newEntries[T crs.Scalar](r *Reader) *entries[T] {
	const shortestLine = 4
	e := &entries[T]{header: r.header, config: r.config, side: r.config.triangle, image: r.header.Symmetry.image(),
		believed: max(firstEntries, int(r.source.size/shortestLine))}
	if e.side == 0 && e.header.Symmetry != General {
		e.side = crs.Upper
	}
	return e
}

func (s Symmetry) image() rowsort.Image {
	switch s {
	case Hermitian:
		return rowsort.Conjugated
	case SkewSymmetric:
		return rowsort.Negated
	}
	return rowsort.Same
}

// orient deals, in place, with the entries that lie across the diagonal from the wanted side:
// it reflects them under a symmetry, and otherwise drops them.
func (e *entries[T]) orient(keys []int, values []T) ([]int, []T) {
	if e.side == 0 || len(keys) == 0 {
		return keys, values
	}
	upper, general, kept := e.side == crs.Upper, e.header.Symmetry == General, 0
	for k, key := range keys {
		v := values[k]
		if i, j := rowOf(key), colOf(key); i != j && (i > j) == upper {
			if general {
				continue
			}
			key = newKey(j, i) | 1
			if e.image != rowsort.Same {
				v = rowsort.Reflect(e.image, v)
			}
		}
		keys[kept], values[kept] = key, v
		kept++
	}
	return keys[:kept], values[:kept]
}

// reserve makes room for n more entries, and returns the place of the first. Calls must not overlap.
func (e *entries[T]) reserve(n int) (at int, err error) {
	at = e.length
	if e.length += n; e.length <= len(e.values) {
		return at, nil
	}
	capacity := e.header.Entries
	for capacity > e.believed && capacity/growth >= e.length {
		capacity /= growth
	}
	keyed, entryBytes := e.header.Format != Array, scalar.Size[T]()
	if keyed {
		entryBytes += 8
	}
	if err := checkMemory("the matrix", float64(capacity)*float64(entryBytes)); err != nil {
		return 0, err
	}
	e.moving.Lock()
	defer e.moving.Unlock()
	e.values = resized(e.values, capacity)
	if keyed {
		e.keys = resized(e.keys, capacity)
	}
	return at, nil
}

func resized[T any](s []T, n int) []T {
	larger := allocate[T](n)
	copy(larger, s)
	return larger
}

// store copies entries to the place that reserve gave. Calls may overlap each other and reserve.
func (e *entries[T]) store(at int, keys []int, values []T) {
	e.moving.RLock()
	defer e.moving.RUnlock()
	copy(e.values[at:], values)
	if len(keys) > 0 {
		copy(e.keys[at:], keys)
	}
}

// indexArray gives keys to the values of an array file, which runs by columns.
func (e *entries[T]) indexArray() error {
	if err := checkMemory("the matrix", 8*float64(e.length)); err != nil {
		return err
	}
	h, keys := e.header, make([]int, 0, e.length)
	for j := 0; len(keys) < e.length; j++ {
		for i := h.Symmetry.firstArrayRow(j); i < h.Rows; i++ {
			keys = append(keys, newKey(i, j))
		}
	}
	e.keys, e.values = e.orient(keys, e.values)
	e.length = len(e.keys)
	return nil
}
