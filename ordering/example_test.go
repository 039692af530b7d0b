package ordering_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/ordering"
)

// An arrow whose first row is full fills completely, unless that row is eliminated last.
func ExampleOrder() {
	arrow, err := crs.NewPattern(5, 5, []int{0, 5, 6, 7, 8, 9}, []int{0, 1, 2, 3, 4, 1, 2, 3, 4})
	if err != nil {
		log.Fatal(err)
	}
	for _, method := range []ordering.Method{ordering.Natural, ordering.Auto} {
		o, err := ordering.Order(context.Background(), arrow, ordering.WithMethod(method))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(o.Method(), o.NNZ(), "entries,", o.Flops(), "flops")
	}
	// Output:
	// natural 15 entries, 55 flops
	// amd 9 entries, 17 flops
}
