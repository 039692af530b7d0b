package gallery

// The Lamé constants for Young's modulus 1 and Poisson's ratio 0.3.
const (
	lambda = 0.3 / ((1 + 0.3) * (1 - 2*0.3))
	mu     = 1 / (2 * (1 + 0.3))
)

// elasticity is isotropic linear elasticity on a cube of edge^3 trilinear unit cells, clamped on the three faces that
// meet at the origin. That leaves edge^3 nodes of three unknowns. Along an axis, cell c joins nodes c-1 and c.
func elasticity(edge int) problem {
	// A row depends only on its component and on the axes along which its node is the last.
	var stencils [8][3][27][3]float64
	for last := range stencils {
		for offset := range 27 {
			for a := range 3 {
				for b := range 3 {
					stencils[last][a][offset][b] = coupling(last, offsetAt(offset), a, b)
				}
			}
		}
	}
	n := float64(edge)
	pairs := 3*n - 2 // of neighbours along an axis
	return problem{3 * n * n * n, 9 * pairs * pairs * pairs, func(i int, yield func(int, float64)) {
		node := [3]int{i / 3 % edge, i / 3 / edge % edge, i / 3 / edge / edge}
		last := 0
		for axis, x := range node {
			if x == edge-1 {
				last |= 1 << axis
			}
		}
		for offset := range 27 {
			d := offsetAt(offset)
			x, y, z := node[0]+d[0], node[1]+d[1], node[2]+d[2]
			if min(x, y, z) < 0 || max(x, y, z) >= edge {
				continue
			}
			for b, v := range stencils[last][i%3][offset] {
				yield(3*(x+edge*(y+edge*z))+b, v)
			}
		}
	}}
}

func offsetAt(k int) [3]int { return [3]int{k%3 - 1, k/3%3 - 1, k/9 - 1} }

// coupling is the stiffness between component a of a node and component b of the node at the given offset:
// lambda G(a,b) + mu G(b,a) + mu [a = b] trace G, where G(a,b) integrates dN/dx_a dM/dx_b over the shared cells.
// The integral is a product of one-dimensional ones. Six times each is an integer, so the matrix is exactly symmetric.
func coupling(last int, offset [3]int, a, b int) float64 {
	g := func(a, b int) int {
		product := 1
		for axis, d := range offset {
			product *= sixLineIntegrals(d, last>>axis&1 == 1, axis == a, axis == b)
		}
		return product
	}
	shear := g(b, a)
	if a == b {
		shear += g(0, 0) + g(1, 1) + g(2, 2)
	}
	return (lambda*float64(g(a, b)) + mu*float64(shear)) / 216
}

// sixLineIntegrals is six times the integral of the product of two hat functions d nodes apart, either of which may
// be differentiated. The last node has no cell to its right.
func sixLineIntegrals(d int, last, deriveFirst, deriveSecond bool) int {
	// On a cell, a hat has slope +1 at its right node and -1 at its left one.
	onCell := func(first, second int) int {
		switch {
		case deriveFirst && deriveSecond:
			return 6 * first * second
		case deriveFirst:
			return 3 * first
		case deriveSecond:
			return 3 * second
		case first == second:
			return 2
		}
		return 1
	}
	switch {
	case d != 0:
		return onCell(-d, d)
	case last:
		return onCell(1, 1)
	}
	return onCell(1, 1) + onCell(-1, -1)
}
