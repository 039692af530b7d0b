package microbench

// What the benchmarks on a GPU share with these: their inputs, and the bound of a product.

import "github.com/tacho-solver/tacho/crs"

// Noise returns a pseudo-random number in [-1, 1) that depends on i alone.
func Noise(i int) float64 { return noise(i) }

// Coordinate is that of a node of the distorted cell c.
func Coordinate(c, node, axis int) float64 { return coordinate(c, node, axis) }

// A FillView sets every Step-th value. Its dimensions are in the order of memory, and a raw loop has none.
type FillView struct {
	Name             string
	Step             int
	Extents, Strides []int
}

// FillViews returns the cases of the fill benchmark on n values.
func FillViews(n int) (views []FillView) {
	for _, c := range fillCases(n) {
		v := FillView{Name: c.name, Step: c.step}
		if c.view != nil {
			for _, d := range c.view.collapsed() {
				v.Extents, v.Strides = append(v.Extents, d.extent), append(v.Strides, d.stride)
			}
		}
		views = append(views, v)
	}
	return views
}

// RecordSpMV adds the case of a product with all of a.
func (b *Bench) RecordSpMV(name string, a *crs.Matrix[float64], seconds float64) error {
	return recordSpMV(b, name, a, make([]part, 1), nil, seconds)
}
