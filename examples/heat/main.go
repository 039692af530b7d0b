// Heat flows over a square plate of linear triangles. The matrix M + dt K is assembled from triplets and factored
// once, and each implicit Euler step is one solve.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
)

const (
	side      = 101 // nodes
	h         = 1.0 / (side - 1)
	dt, steps = 1e-4, 500
)

// assemble returns M + dt K, and the lumped mass M. The edges are insulated.
func assemble() (*crs.Matrix[float64], []float64, error) {
	stiffness := [3][3]float64{{1, -0.5, -0.5}, {-0.5, 0.5, 0}, {-0.5, 0, 0.5}} // the right angle comes first
	var rows, cols []int
	var values []float64
	mass := make([]float64, side*side)
	for cell := range (side - 1) * (side - 1) {
		n := cell + cell/(side-1)
		for _, nodes := range [][3]int{{n, n + 1, n + side}, {n + side + 1, n + side, n + 1}} {
			for a, i := range nodes {
				mass[i] += h * h / 6
				rows, cols, values = append(rows, i), append(cols, i), append(values, h*h/6)
				for b, j := range nodes {
					rows, cols, values = append(rows, i), append(cols, j), append(values, dt*stiffness[a][b])
				}
			}
		}
	}
	a, err := crs.FromTriplets(side*side, side*side, rows, cols, values) // sums the duplicates
	return a, mass, err
}

func main() {
	a, mass, err := assemble()
	if err != nil {
		log.Fatal(err)
	}
	f, err := cholesky.Factorize(context.Background(), a)
	if err != nil {
		log.Fatal(err)
	}
	u := make([]float64, side*side)
	for i := range u {
		u[i] = math.Cos(math.Pi * h * float64(i%side))
	}
	for range steps {
		for i := range u {
			u[i] *= mass[i]
		}
		if err := f.Solve(u, u); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("edge temperature %.3f, exactly %.3f\n", u[side/2*side], math.Exp(-math.Pi*math.Pi*dt*steps))
}
