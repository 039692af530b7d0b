package gemm

import (
	"os"
	"strconv"
)

func tune(name string, v float64) float64 {
	if x, err := strconv.ParseFloat(os.Getenv(name), 64); err == nil {
		return x
	}
	return v
}
