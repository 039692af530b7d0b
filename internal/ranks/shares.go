package ranks

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Share is what a factorization asks of one rank.
type Share struct {
	// Bytes is what is allocated there: its part of the factor, the buffers, the plans and the workspaces.
	Bytes int64
	// Work is its fraction of the arithmetic.
	Work float64
	// Sent is its traffic in each factorization.
	Sent Traffic

	_ struct{}
}

// Shares returns that of each rank.
func Shares[T crs.Scalar](m *supernodal.Mapping, entries *symbolic.Entries, threads int) []Share {
	const (
		bytesPerSupernode = 48 // its interval, its place in the rank's tree, and those of its update and right-hand sides
		bytesPerEntry     = 8
	)
	size, n := int64(scalar.Size[T]()), int64(len(m.Perm))
	everywhere := int64(definite.WorkspaceSize(m.Layout, threads))*size + m.Bytes() + int64(m.Len())*bytesPerSupernode + n*(4+size)
	shares, elements, total := make([]Share, m.Ranks), m.Elements(), 0.0
	for _, cycles := range m.Cycles {
		total += cycles
	}
	var staging int64
	for rank, load := range definite.Loads(m) {
		s := &shares[rank]
		s.Bytes, s.Work = everywhere+int64(elements[rank]+load.Buffers())*size, m.Cycles[rank]/max(1, total)
		s.Sent.Messages, s.Sent.Bytes = int64(load.Messages), int64(load.Sent)*size
		if rank > 0 {
			values := int64(countEntries(m, entries, rank))
			s.Bytes += m.Tree.Bytes() + 4*n + values*(bytesPerEntry+size)
			staging = max(staging, values*size)
			shares[0].Sent.Messages += min(1, values)
			shares[0].Sent.Bytes += values * size
		}
	}
	shares[0].Bytes += staging
	return shares
}

func countEntries(m *supernodal.Mapping, entries *symbolic.Entries, rank int) (count int) {
	m.Pivots(int32(rank), func(lo, hi int32) { count += len(entries.Between(lo, hi)) })
	return count
}
