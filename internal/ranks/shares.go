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

// Shares returns that of each rank in a Cholesky factorization.
func Shares[T crs.Scalar](m *supernodal.Mapping, entries *symbolic.Entries, threads int) []Share {
	return sharesOf[T](m, definite.NewAssigner(m).Loads, entries, threads, 1)
}

// sharesOf takes the number of triangles that the factor stores.
func sharesOf[T crs.Scalar](m *supernodal.Mapping, loads []definite.Load, entries *symbolic.Entries, threads, sides int) []Share {
	const (
		bytesPerSupernode = 80 // its place in the rank's tree and layout, and those of its update and right-hand sides
		bytesPerPivot     = 16
		bytesPerEntry     = 8
		bytesPerSource    = 4
	)
	size, workspace := int64(scalar.Size[T]()), definite.WorkspaceSize(m.Layout, threads)
	shares, total := make([]Share, m.Ranks), 0.0
	for _, cycles := range m.Cycles {
		total += cycles
	}
	var staging int64
	for rank, load := range loads {
		s, values := &shares[rank], int64(countEntries(m, entries, rank))
		s.Bytes += int64(sides*(workspace+load.Stored+load.Spare))*size + values*bytesPerEntry
		for _, u := range m.Units {
			if m.Involves(u.Lo, int32(rank)) {
				s.Bytes += int64(u.Hi-u.Lo)*bytesPerSupernode + int64(m.First[u.Hi]-m.First[u.Lo])*(bytesPerPivot+2*size) + 4*int64(m.RelStart[u.Hi]-m.RelStart[u.Lo])
			}
		}
		s.Work, s.Sent.Messages, s.Sent.Bytes = m.Cycles[rank]/max(1, total), int64(load.Messages), int64(load.Sent)*size
		if first := &shares[0]; rank > 0 {
			s.Bytes, staging = s.Bytes+values*size, max(staging, values*size)
			first.Bytes, first.Sent.Messages, first.Sent.Bytes = first.Bytes+values*bytesPerSource, first.Sent.Messages+min(1, values), first.Sent.Bytes+values*size
		}
	}
	shares[0].Bytes += staging
	return shares
}

func countEntries(m *supernodal.Mapping, entries *symbolic.Entries, rank int) (count int) {
	m.Pivots(int32(rank), func(lo, hi int32) { count += len(entries.Between(lo, hi)) })
	return count
}
