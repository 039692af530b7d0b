package perf

import (
	"errors"
	"math"
	"slices"
	"sort"
)

// ErrEmptyTable is the error of a look-up in a table that has not been measured.
var ErrEmptyTable = errors.New("perf: the table is empty")

// A Point is the time measured at one size.
type Point struct {
	Size    int64   `json:"size"`
	Seconds float64 `json:"seconds"`
}

// A Table is a list of points by ascending size.
type Table []Point

// At returns the seconds for a size. Below the table it gives the first entry, inside it interpolates linearly, and
// above it extends the last two points, though never to less than the last entry.
func (t Table) At(size float64) (float64, error) {
	if len(t) == 0 {
		return 0, ErrEmptyTable
	}
	if len(t) == 1 || size <= float64(t[0].Size) {
		return t[0].Seconds, nil
	}
	i := min(t.search(size), len(t)-1)
	lo, hi := t[i-1], t[i]
	seconds := lo.Seconds + (hi.Seconds-lo.Seconds)*(size-float64(lo.Size))/float64(hi.Size-lo.Size)
	if size >= float64(hi.Size) {
		return max(seconds, hi.Seconds), nil
	}
	return seconds, nil
}

// search returns the index of the first point of at least the size.
func (t Table) search(size float64) int {
	return sort.Search(len(t), func(i int) bool { return float64(t[i].Size) >= size })
}

// cost returns the least seconds for a byte at the footprint or any larger size. That passes over the launch that
// dominates small sizes and over a point that noise has slowed. Above the table, it is the last point's.
func (t Table) cost(footprint float64) (float64, error) {
	if len(t) == 0 {
		return 0, ErrEmptyTable
	}
	footprint = max(1, min(footprint, float64(t[len(t)-1].Size)))
	seconds, err := t.At(footprint)
	least := seconds / footprint
	for _, p := range t[t.search(footprint):] {
		least = min(least, p.Seconds/float64(p.Size))
	}
	return least, err
}

// with returns t with the point put in its place, or with the lesser time if t has that size.
func (t Table) with(p Point) Table {
	i := t.search(float64(p.Size))
	if i < len(t) && t[i].Size == p.Size {
		t[i].Seconds = min(t[i].Seconds, p.Seconds)
		return t
	}
	return slices.Insert(t, i, p)
}

func (t Table) valid() bool {
	for i, p := range t {
		if p.Size <= 0 || i > 0 && p.Size <= t[i-1].Size || !plausible(p.Seconds) {
			return false
		}
	}
	return true
}

// plausible takes any time or rate that a machine could have, and none that would overflow a bound.
func plausible(x float64) bool { return x > 0 && math.Abs(math.Log10(x)) < 30 }
