package probe

// The generator reads these structs: every field takes 8 bytes, and assembly finds it by its name.

const (
	// block is the number of values that a streaming kernel takes at a time.
	block = 32
	// peakChains is the number of independent vectors of sums in the peak kernels.
	peakChains = 12
)

// streamArgs describes count blocks of up to three arrays. A kernel that sums takes its sum from the total.
// The peak kernels add a*a to each lane of each chain count times, in their own precision.
type streamArgs struct {
	dst, a, b, scalar, total *float64
	count                    int
}

// hexGradArgs and hGradArgs describe count packs of cells, as Set.HexGrad and Set.HGrad take them.
type hexGradArgs struct {
	out   *float32
	nodes *float64
	count int
}

type hGradArgs struct {
	out, nodes    *float64
	rule          *GaussPoint
	count, points int
}

// A GaussPoint is the trilinear basis at one point of a quadrature rule. The generator knows its layout.
type GaussPoint struct {
	Weight    float64
	Values    [8]float64
	Gradients [8][3]float64
	one       float64
}
