package reference

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/ordering"
)

// A problem is a mesh of nodes on a lattice, in which a share of the diagonals are edges too.
type problem struct {
	extent    [3]int
	unknowns  int // to a node
	diagonals float64
	scattered bool // the nodes are numbered at random
	method    ordering.Method

	// The upper triangles of a definite matrix, and of one that needs pivots.
	definite, indefinite *crs.Matrix[float64]
}

// Matrices returns the upper triangles of the definite problems: tiny ones for the fixed costs, a strip of small fronts, a
// surface, a solid, and one of long rows.
func (l *Lab) Matrices() (matrices []*crs.Matrix[float64]) {
	for _, p := range l.problems() {
		matrices = append(matrices, p.definite)
	}
	return matrices
}

// scaled cuts a size whose cube is the flops, so that they take no longer on slow kernels.
func (l *Lab) scaled(size int) int {
	const fastCore = 80e9
	return int(float64(size) * max(0.3, min(1, math.Cbrt(l.model.PeakDouble/float64(l.model.Threads)/fastCore))))
}

// arrow returns a matrix whose first row is full. In its own order it is one dense front, and hardly anything but flops.
// Every so many diagonal entries are negative, or none for zero.
func arrow(n, negative int) (*crs.Matrix[float64], error) {
	rows, columns, values := make([]int, 2*n), make([]int, 2*n), slices.Repeat([]float64{1}, 2*n)
	for i := range n {
		if rows[n+i], columns[n+i], columns[i], values[n+i] = i, i, i, float64(n); negative > 0 && i%negative == 1 {
			values[n+i] *= -1
		}
	}
	return crs.FromTriplets(n, n, rows, columns, values)
}

func (l *Lab) problems() []*problem {
	if l.kept != nil {
		return l.kept
	}
	l.kept = []*problem{
		{extent: [3]int{5, 5, 1}, unknowns: 1, method: ordering.AMD},
		{extent: [3]int{24, 24, 1}, unknowns: 1, diagonals: 0.5, method: ordering.ND},
		{extent: [3]int{2500, 3, 1}, unknowns: 1, diagonals: 0.3, method: ordering.AMD},
		{extent: [3]int{110, 110, 1}, unknowns: 1, diagonals: 0.5, scattered: true, method: ordering.ND},
		{extent: [3]int{l.scaled(16), 16, 16}, unknowns: 1, diagonals: 0.6, method: ordering.ND},
		{extent: [3]int{5, 5, 5}, unknowns: l.scaled(10), diagonals: 0.1, method: ordering.AMD},
	}
	for _, p := range l.kept {
		l.Fail(p.build())
	}
	return l.kept
}

// edges lists for each node itself and its later neighbours, and counts all its neighbours.
func (p *problem) edges(random *rand.Rand) (later [][]int, degree []int) {
	nx, ny, nz := p.extent[0], p.extent[1], p.extent[2]
	number := random.Perm(nx * ny * nz)
	if !p.scattered {
		slices.Sort(number)
	}
	later, degree = make([][]int, len(number)), make([]int, len(number))
	for v, i := range number {
		for corner := range 8 {
			x, y, z := v%nx+corner&1, v/nx%ny+corner>>1&1, v/nx/ny+corner>>2
			if x < nx && y < ny && z < nz && (corner&(corner-1) == 0 || random.Float64() < p.diagonals) {
				j := number[x+nx*(y+ny*z)]
				later[min(i, j)], degree[i], degree[j] = append(later[min(i, j)], max(i, j)), degree[i]+1, degree[j]+1
			}
		}
	}
	return later, degree
}

func (p *problem) build() (err error) {
	const weakShare = 0.1 // of the indefinite matrix's diagonal
	random, k := rand.New(rand.NewPCG(1, 2)), p.unknowns
	later, degree := p.edges(random)
	start, columns, values := []int{0}, []int(nil), []float64(nil)
	for i := range k * len(later) {
		slices.Sort(later[i/k])
		for _, node := range later[i/k] {
			for j := max(i, node*k); j < (node+1)*k; j++ {
				columns, values = append(columns, j), append(values, -random.Float64())
			}
		}
		values[start[i]], start = float64(k*(degree[i/k]-1)), append(start, len(columns))
	}
	if p.definite, err = crs.New(len(start)-1, len(start)-1, start, columns, values); err != nil {
		return err
	}
	values = slices.Clone(values)
	for _, at := range start[:len(start)-1] {
		if random.Float64() < weakShare {
			values[at] *= -1e-3
		}
	}
	p.indefinite, err = crs.FromPattern(p.definite.Pattern(), values)
	return err
}
