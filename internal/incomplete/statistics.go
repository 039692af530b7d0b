package incomplete

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/memlimit"
	"github.com/tacho-solver/tacho/internal/sparseblock"
	"github.com/tacho-solver/tacho/internal/symbolic"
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

func (r Request) permute() *Permuted {
	return Permute(r.Pattern, r.Triangle, r.Ordered.Elimination().Perm, r.Threads)
}

func (r Request) levels(ctx context.Context, m *Permuted) (*sparseblock.Pattern, error) {
	e, limit := r.Ordered.Elimination(), r.MaxBytes
	if limit <= 0 {
		_, limit, _ = memlimit.Fits(bytesPerEntry * float64(e.NNZ))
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
	m, e, cuts := r.permute(), r.Ordered.Elimination(), sparseblock.Cuts(r.Ordered.Blocks())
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
