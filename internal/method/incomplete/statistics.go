package incomplete

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/store/sparseblock"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/tally"
)

// A Request names the factor of an ordered pattern.
type Request struct {
	Pattern  *crs.Pattern
	Triangle crs.Triangle // the only one that counts, or zero
	Ordered  *symbolic.Ordered
	Level    int
	Threads  int
	MaxBytes int64 // zero for the memory available
}

// checkRoom counts both triangles of the permuted matrix, and the placements of one.
func (r Request) checkRoom() error {
	n, _ := r.Pattern.Dims()
	entries := float64(r.Pattern.NNZ())
	if r.Triangle != 0 {
		entries *= 2
	}
	return graph.CheckRoom("the permuted matrix", 28*entries+32*float64(n))
}

func (r Request) permute() *Permuted {
	return Permute(r.Pattern, r.Triangle, r.Ordered.Elimination().Perm, r.Threads)
}

func (r Request) levels(ctx context.Context, m *Permuted) (*sparseblock.Pattern, error) {
	e, limit := r.Ordered.Elimination(), r.MaxBytes
	if limit <= 0 {
		_, limit, _ = memory.Fits(bytesPerEntry * float64(e.NNZ))
	}
	return m.Levels(ctx, e, r.Level, r.Threads, limit)
}

// Statistics describe a factor that is cut along the whole block tree.
type Statistics struct {
	NNZ    int64
	Flops  float64 // the sum of the squared lengths of the rows
	Counts []int64 // the entries in each non-empty block
}

// Describe returns the statistics of a factor. It does not form the pattern of a complete one.
func Describe(ctx context.Context, r Request) (Statistics, error) {
	if err := r.checkRoom(); err != nil {
		return Statistics{}, err
	}
	m, e, cuts := r.permute(), r.Ordered.Elimination(), sparseblock.Cuts(r.Ordered.Blocks())
	tally.Add(ctx, "described entries", r.Pattern.NNZ()+4*len(e.Perm), 1)
	if r.Level == Complete {
		counts, err := m.CompleteCounts(ctx, e, cuts)
		return Statistics{e.NNZ, e.Flops, counts}, err
	}
	p, err := r.levels(ctx, m)
	if err != nil {
		return Statistics{}, err
	}
	return Statistics{int64(len(p.Columns)), squaredLengths(p), sparseblock.NewLayout(p, cuts, r.Threads).Counts()}, nil
}

func squaredLengths(p *sparseblock.Pattern) (sum float64) {
	for i, end := range p.Start[1:] {
		sum += float64(end-p.Start[i]) * float64(end-p.Start[i])
	}
	return sum
}
