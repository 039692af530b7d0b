package probe

// The generator reads these structs: every field takes 8 bytes, and assembly finds it by its name.

const (
	// block is the number of values that a streaming kernel takes at a time.
	block = 32
	// peakChains is the number of independent vectors of sums in the peak kernels.
	peakChains = 12
)

// streamArgs describes count blocks of up to three arrays. A kernel that sums takes its total from the scalar.
// The peak kernels add a*a to each lane of each chain count times, in their own precision.
type streamArgs struct {
	dst, a, b, scalar *float64
	count             int
}
