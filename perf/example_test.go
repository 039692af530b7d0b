package perf_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tacho-solver/tacho/perf"
)

// The efficiency of a kernel of one's own.
func Example() {
	model, err := perf.Load(context.Background(), 1)
	if err != nil {
		log.Fatal(err)
	}

	const n = 1 << 20
	x, y := make([]float64, n), make([]float64, n)
	start := time.Now()
	for i := range y {
		y[i] += 2 * x[i]
	}
	elapsed := time.Since(start)

	bound, err := model.Bound(perf.Work{Flops: 2 * n, Traffic: []perf.Traffic{{Read: 8 * n, Written: 8 * n}}})
	if err != nil {
		log.Fatal(err)
	}
	efficiency := bound.Seconds / elapsed.Seconds()
	fmt.Println(bound.Limit, efficiency > 0)
	// Output: memory true
}

func ExampleTable_At() {
	table := perf.Table{{Size: 100, Seconds: 1}, {Size: 200, Seconds: 3}}
	for _, size := range []float64{10, 150, 400} {
		seconds, _ := table.At(size)
		fmt.Println(seconds)
	}
	// Output:
	// 1
	// 2
	// 7
}
