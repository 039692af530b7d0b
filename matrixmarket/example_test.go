package matrixmarket_test

import (
	"log"
	"os"
	"strings"

	"github.com/tacho-solver/tacho/matrixmarket"
)

func Example() {
	const file = `%%MatrixMarket matrix coordinate real symmetric
2 2 2
1 1 4.000e+00
2 1 -.5
`
	a, err := matrixmarket.Read[float64](strings.NewReader(file))
	if err != nil {
		log.Fatal(err)
	}
	if err := matrixmarket.Write(os.Stdout, a, matrixmarket.WithComment(" both triangles")); err != nil {
		log.Fatal(err)
	}
	// Output:
	// %%MatrixMarket matrix coordinate real general
	// % both triangles
	// 2 2 3
	// 1 1 4
	// 1 2 -0.5
	// 2 1 -0.5
}
