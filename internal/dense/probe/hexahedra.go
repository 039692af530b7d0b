package probe

import "unsafe"

// Cells come in packs of Set.Lanes: value v of the cell in lane l of a pack is at v*Lanes + l. The twin has one lane,
// and so takes one cell at a time.
const (
	// CellValues counts the coordinates of a cell, and its gradient operator: axis i of node n is value 3n + i.
	CellValues = 24
	// PointValues counts HGrad's output for a cell and a point: node n has its value at 4n, and then its gradient.
	PointValues = 32
)

// Corners is the reference cell, in the order of the nodes.
var Corners = [8][3]float64{{-1, -1, -1}, {1, -1, -1}, {1, 1, -1}, {-1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {1, 1, 1}, {-1, 1, 1}}

// A vector has fields, which the compiler keeps in registers as it would not an array.
type vector struct{ x, y, z float64 }

func (u vector) plus(v vector) vector   { return vector{u.x + v.x, u.y + v.y, u.z + v.z} }
func (u vector) minus(v vector) vector  { return vector{u.x - v.x, u.y - v.y, u.z - v.z} }
func (u vector) times(s float64) vector { return vector{u.x * s, u.y * s, u.z * s} }
func (u vector) dot(v vector) float64   { return u.x*v.x + u.y*v.y + u.z*v.z }

func (u vector) cross(v vector) vector {
	return vector{u.y*v.z - u.z*v.y, u.z*v.x - u.x*v.z, u.x*v.y - u.y*v.x}
}

func cell(nodes []float64) *[8]vector {
	return (*[8]vector)(unsafe.Pointer((*[CellValues]float64)(nodes)))
}

// HexGrad sets out to the gradient operator of Flanagan and Belytschko, 12 dV/dx, for whole packs of cells.
//
// The six nodes between a node and its opposite form a skew hexagon. The node's gradient is twice the area vector of
// that hexagon plus twice that of the triangle of its three neighbours; the opposite node sees the hexagon reversed.
func (s *Set) HexGrad(out []float32, nodes []float64) {
	out = out[:len(nodes)]
	if s != twin {
		s.hexGrad(&hexGradArgs{unsafe.SliceData(out), unsafe.SliceData(nodes), len(nodes) / (CellValues * s.Lanes)})
		return
	}
	for ; len(nodes) >= CellValues; nodes, out = nodes[CellValues:], out[CellValues:] {
		p := cell(nodes)
		put := func(node int, g vector) {
			out[3*node], out[3*node+1], out[3*node+2] = float32(g.x), float32(g.y), float32(g.z)
		}
		for k := range 4 {
			r0, r1, r2, r3, r4, r5 := p[(k+1)&3], p[4|(k+1)&3], p[4|k], p[4|(k+3)&3], p[(k+3)&3], p[(k+2)&3]
			hexagon := r2.minus(r0).cross(r3.minus(r1)).plus(r4.minus(r0).cross(r5.minus(r3)))
			put(k, r2.minus(r0).cross(r4.minus(r0)).plus(hexagon))
			put(4|(k+2)&3, r5.minus(r1).cross(r3.minus(r1)).minus(hexagon))
		}
	}
}

// NewGaussPoint evaluates the basis N_n = (1 ± x)(1 ± y)(1 ± z)/8 at a point of the reference cell.
func NewGaussPoint(at [3]float64, weight float64) GaussPoint {
	g := GaussPoint{Weight: weight, one: 1}
	for n, c := range Corners {
		x, y, z := (1+c[0]*at[0])/2, (1+c[1]*at[1])/2, (1+c[2]*at[2])/2
		g.Values[n], g.Gradients[n] = x*y*z, [3]float64{c[0] / 2 * y * z, x * c[1] / 2 * z, x * y * c[2] / 2}
	}
	return g
}

// HGrad sets out, for each pack of cells and each point of the rule, to w det(J) N_n and w det(J) inv(J)' grad N_n,
// where J is the Jacobian and w the point's weight.
func (s *Set) HGrad(out, nodes []float64, rule []GaussPoint) {
	out = out[:len(nodes)/CellValues*len(rule)*PointValues]
	if s != twin {
		s.hGrad(&hGradArgs{unsafe.SliceData(out), unsafe.SliceData(nodes), unsafe.SliceData(rule), len(nodes) / (CellValues * s.Lanes), len(rule)})
		return
	}
	for ; len(nodes) >= CellValues; nodes = nodes[CellValues:] {
		for q := range rule {
			hGradPoint((*[PointValues]float64)(out), cell(nodes), &rule[q])
			out = out[PointValues:]
		}
	}
}

func hGradPoint(out *[PointValues]float64, p *[8]vector, g *GaussPoint) {
	reference := (*[8]vector)(unsafe.Pointer(&g.Gradients))
	var j0, j1, j2 vector
	for n := range p {
		r := reference[n]
		j0, j1, j2 = j0.plus(r.times(p[n].x)), j1.plus(r.times(p[n].y)), j2.plus(r.times(p[n].z))
	}
	c0, c1, c2 := j1.cross(j2), j2.cross(j0), j0.cross(j1)
	det := j0.dot(c0)
	reciprocal, measure := 1/det, g.Weight*det
	c0, c1, c2 = c0.times(reciprocal).times(measure), c1.times(reciprocal).times(measure), c2.times(reciprocal).times(measure)
	for n := range p {
		r := reference[n]
		out[4*n], out[4*n+1], out[4*n+2], out[4*n+3] = measure*g.Values[n], c0.dot(r), c1.dot(r), c2.dot(r)
	}
}
