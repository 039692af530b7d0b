package crs_test

import (
	"fmt"
	"log"

	"github.com/tacho-solver/tacho/crs"
)

func Example() {
	// The two entries at (0, 0) are summed.
	lower, err := crs.FromTriplets(2, 2, []int{0, 0, 1, 1}, []int{0, 0, 0, 1}, []float64{1, 3, -1, 2})
	if err != nil {
		log.Fatal(err)
	}
	a, err := lower.Hermitian(crs.Lower)
	if err != nil {
		log.Fatal(err)
	}
	y := make([]float64, 2)
	if err := a.MulVec(y, []float64{1, 1}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(a.NNZ(), y)
	// Output: 4 [3 1]
}

func ExampleMatrix_SetAssembled() {
	// Two springs join three nodes.
	springs, err := crs.NewElementAssembly(3, [][]int{{0, 1}, {1, 2}}, 0)
	if err != nil {
		log.Fatal(err)
	}
	var k crs.Matrix[float64]
	for _, s := range []float64{1, 10} { // the second pass reuses the storage of k
		if err := k.SetAssembled(springs, []float64{1, -1, -1, 1, s, -s, -s, s}, 0); err != nil {
			log.Fatal(err)
		}
		fmt.Println(k.Values())
	}
	// Output:
	// [1 -1 -1 2 -1 -1 1]
	// [1 -1 -1 11 -10 -10 10]
}
