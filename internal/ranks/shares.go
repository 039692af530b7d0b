package ranks

import (
	"sort"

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

// sharesOf returns that of each rank. It takes where each rank's values end, and the number of triangles that the factor stores.
func sharesOf[T crs.Scalar](m *supernodal.Mapping, loads []definite.Load, entries *symbolic.Entries, ends []int, threads, sides int) []Share {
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
	for rank, load := range loads {
		s := &shares[rank]
		s.Bytes += int64(sides*(workspace+load.Stored+load.Spare)) * size
		for _, u := range m.Units {
			if m.Involves(u.Lo, int32(rank)) {
				s.Bytes += int64(u.Hi-u.Lo)*bytesPerSupernode + int64(m.First[u.Hi]-m.First[u.Lo])*(bytesPerPivot+2*size) + 4*int64(m.RelStart[u.Hi]-m.RelStart[u.Lo])
			}
		}
		s.Work, s.Sent.Messages, s.Sent.Bytes = m.Cycles[rank]/max(1, total), s.Sent.Messages+int64(load.Messages), s.Sent.Bytes+int64(load.Sent)*size
		for from, values := range countValues(m, entries, ends, rank) {
			holder := &shares[from]
			s.Bytes += values * (bytesPerEntry + size)
			if holder.Bytes += values * bytesPerSource; from != rank {
				holder.Sent.Messages, holder.Sent.Bytes = holder.Sent.Messages+(values+valuesPerMessage-1)/valuesPerMessage, holder.Sent.Bytes+values*size
			}
		}
	}
	return shares
}

// countValues returns how many a rank's entries take from each rank.
func countValues(m *supernodal.Mapping, entries *symbolic.Entries, ends []int, rank int) []int64 {
	counts, from := make([]int64, len(ends)), 0
	m.Pivots(int32(rank), func(lo, hi int32) {
		for _, e := range entries.Between(lo, hi) {
			if source := int(e.Source); source >= ends[from] || from > 0 && source < ends[from-1] {
				from = sort.SearchInts(ends, source+1)
			}
			counts[from]++
		}
	})
	return counts
}

func countEntries(m *supernodal.Mapping, entries *symbolic.Entries, rank int) (count int) {
	m.Pivots(int32(rank), func(lo, hi int32) { count += len(entries.Between(lo, hi)) })
	return count
}
