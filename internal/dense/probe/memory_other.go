//go:build !linux

package probe

// Allocate returns n zero values, and the function to call once they are no longer used.
func Allocate(n int) (values []float64, free func(), err error) {
	return make([]float64, n), func() {}, nil
}
