package microbench

import (
	"context"
	"errors"
	"math"
	"time"
	"unsafe"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

const (
	distortion = 0.1
	// hexGradFlops is the customary count for an element. Sharing the hexagons of opposite nodes needs only 276.
	hexGradFlops = 318
	// hGradFlops counts a cell's point: the Jacobian 135, its inverse 42, the weights 10, and the output 128.
	hGradFlops = 315
)

// A packing lays cells out in packs of so many lanes, each cell with so many values.
type packing struct{ lanes, values int }

func (p packing) index(cell, value int) int {
	return (cell/p.lanes*p.values+value)*p.lanes + cell%p.lanes
}

// Coordinate gives cell c the reference cell's nodes, each moved a little.
func Coordinate(c, node, axis int) float64 {
	return probe.Corners[node][axis] + distortion*Noise(c*probe.CellValues+3*node+axis)
}

// placeCells fills nodes with the cells from first on.
func placeCells(w *task.Worker, nodes []float64, lanes, first int) {
	probe.Split(w, len(nodes)/probe.CellValues, func(_, lo, hi int) {
		for c := lo; c < hi; c++ {
			at := packing{lanes, probe.CellValues}.index(c, 0)
			for v := range probe.CellValues {
				nodes[at+v*lanes] = Coordinate(first+c, v/3, v%3)
			}
		}
	})
}

// isotropy tests a gradient operator g on the nodes x of a cell. The gradient of the position is the identity, so
// the sum of g_n x_n' must be measure times I. It returns the relative error.
func isotropy(x *[8][3]float64, g func(node, axis int) float64, measure float64) (largest float64) {
	for i := range 3 {
		var row [3]float64
		row[i] = -measure
		for n := range 8 {
			gradient := g(n, i)
			row[0], row[1], row[2] = row[0]+gradient*x[n][0], row[1]+gradient*x[n][1], row[2]+gradient*x[n][2]
		}
		largest = max(largest, math.Abs(row[0]), math.Abs(row[1]), math.Abs(row[2]))
	}
	return largest / max(measure, 0)
}

func cellNodes(c int) *[8][3]float64 {
	x := new([8][3]float64)
	for v := range probe.CellValues {
		x[v/3][v%3] = Coordinate(c, v/3, v%3)
	}
	return x
}

// gaussRule returns the product rule that integrates polynomials of that degree in each variable.
func gaussRule(degree int) (rule []probe.GaussPoint) {
	n := degree/2 + 1
	x, weight := make([]float64, n), make([]float64, n)
	quad.Legendre{}.FixedLocations(x, weight, -1, 1)
	for p := range n * n * n {
		i, j, k := p%n, p/n%n, p/n/n
		rule = append(rule, probe.NewGaussPoint([3]float64{x[i], x[j], x[k]}, weight[i]*weight[j]*weight[k]))
	}
	return rule
}

// volume integrates det(J) over a cell, exactly if the rule has degree 2.
func volume(x *[8][3]float64, rule []probe.GaussPoint) (v float64) {
	out := make([]float64, len(rule)*probe.PointValues)
	probe.Named("go").HGrad(out, unsafe.Slice(&x[0][0], probe.CellValues), rule)
	for i := 0; i < len(out); i += 4 {
		v += out[i]
	}
	return v
}

// HexGrad forms the gradient operators of 2^minLog to 2^maxLog hexahedra.
func (b *Bench) HexGrad(ctx context.Context, minLog, maxLog int) error {
	const tolerance = 1e-6
	most, rule := probe.CellValues<<maxLog, gaussRule(2)
	return b.withValues(1.5*float64(most), func(w *task.Worker, values []float64) error {
		nodes, out := values[:most], unsafe.Slice((*float32)(unsafe.Pointer(&values[most])), most)
		layout := packing{b.Probes.Lanes, probe.CellValues}
		placeCells(w, nodes, layout.lanes, 0)
		for cells := 1 << minLog; cells <= 1<<maxLog; cells *= 2 {
			clear(out[:cells*probe.CellValues])
			seconds := b.best(func() {
				probe.Split(w, cells, func(_, lo, hi int) {
					b.Probes.HexGrad(out[lo*probe.CellValues:], nodes[lo*probe.CellValues:hi*probe.CellValues])
				})
			})
			wrong := worst(w, cells, func(lo, hi int) (largest float64) {
				for c := lo; c < hi && ctx.Err() == nil; c++ {
					x, g := cellNodes(c), out[layout.index(c, 0):]
					largest = max(largest, isotropy(x, func(n, i int) float64 { return float64(g[(3*n+i)*layout.lanes]) }, 12*volume(x, rule)))
				}
				return largest
			})
			if !(wrong <= tolerance) || ctx.Err() != nil {
				return failedCheck(ctx, "the gradients of %d cells miss their volumes by %.1e", cells, wrong)
			}
			n := float64(cells)
			work := perf.Work{Flops: hexGradFlops * n, Traffic: []perf.Traffic{{Read: 8 * probe.CellValues * n, Written: 4 * probe.CellValues * n}}}
			if err := b.Record(report.Case{Name: "hexgrad", Size: int64(cells), Unit: "elements"}, seconds, work); err != nil {
				return err
			}
		}
		return nil
	})
}

// HGradOptions size the hgrad benchmark.
type HGradOptions struct {
	Order           int // the degree that the quadrature integrates
	Cells, Worksets int // the cells of each workset, and how many of those
	FlushBytes      int // read between worksets, to empty the caches
}

// HGrad evaluates the weighted trilinear basis and its gradients, one cell at a time and with cells across the lanes.
func (b *Bench) HGrad(ctx context.Context, o HGradOptions) error {
	const tolerance = 1e-12
	rule := gaussRule(o.Order)
	perCell := len(rule) * probe.PointValues
	cells := (o.Cells + kernel.MaxLanes - 1) &^ (kernel.MaxLanes - 1) // the last pack is filled up
	size := float64(cells)*float64(probe.CellValues+perCell) + float64(o.FlushBytes/8)
	return b.withValues(size, func(w *task.Worker, values []float64) error {
		nodes, out, flush := values[:cells*probe.CellValues], values[cells*probe.CellValues:][:cells*perCell], values[cells*(probe.CellValues+perCell):]
		probe.Split(w, len(values), func(_, lo, hi int) { b.Probes.Fill(values[lo:hi], 1) })
		measure := func(probes *probe.Set) (float64, error) {
			wrong, unchecked := 0.0, o.Worksets
			seconds := b.bestOf(ctx, func() (total time.Duration) {
				for set := 0; set < o.Worksets && ctx.Err() == nil; set++ {
					placeCells(w, nodes, probes.Lanes, set*o.Cells)
					probe.Split(w, len(flush), func(_, lo, hi int) { b.Probes.Sum(flush[lo:hi]) })
					total += timed(func() {
						probe.Split(w, (o.Cells+probes.Lanes-1)/probes.Lanes*probes.Lanes, func(_, lo, hi int) {
							probes.HGrad(out[lo*perCell:], nodes[lo*probe.CellValues:hi*probe.CellValues], rule)
						})
					})
					if unchecked--; unchecked >= 0 {
						wrong = max(wrong, hGradError(w, out, packing{probes.Lanes, perCell}, set*o.Cells, o.Cells))
					}
				}
				return total
			})
			if !(wrong <= tolerance) || ctx.Err() != nil {
				return 0, failedCheck(ctx, "the %s kernel's gradients miss their weights by %.1e", probes.Name, wrong)
			}
			return seconds, nil
		}
		n := float64(o.Cells) * float64(o.Worksets)
		work := perf.Work{Flops: hGradFlops * n * float64(len(rule)), Launches: float64(o.Worksets),
			Traffic: []perf.Traffic{{Read: 8 * probe.CellValues * n, Written: 8 * float64(perCell) * n, Footprint: 8 * size}}}
		single, err := measure(probe.Named("go"))
		if err != nil {
			return err
		}
		packed, err := measure(b.Probes)
		if err != nil {
			return err
		}
		return errors.Join(
			b.Record(report.Case{Name: "one cell at a time", Size: int64(n), Unit: "cells"}, single, work),
			b.Record(report.Case{Name: "cells across lanes", Size: int64(n), Unit: "cells", Speedup: single / packed}, packed, work))
	})
}

// hGradError tests each point's gradients against its measure, which is the sum of its weighted values.
func hGradError(w *task.Worker, out []float64, layout packing, first, cells int) float64 {
	return worst(w, cells, func(lo, hi int) (largest float64) {
		for c := lo; c < hi; c++ {
			x := cellNodes(first + c)
			for point := 0; point < layout.values; point += probe.PointValues {
				at, measure := out[layout.index(c, point):], 0.0
				for n := range 8 {
					measure += at[4*n*layout.lanes]
				}
				largest = max(largest, isotropy(x, func(n, i int) float64 { return at[(4*n+1+i)*layout.lanes] }, measure))
			}
		}
		return largest
	})
}
