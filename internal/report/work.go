package report

import "github.com/tacho-solver/tacho/perf"

// indexBytes is the size of an index of package crs.
const indexBytes = 8

// ReadWork is the least that reading does: it streams the file's bytes in, and the compressed rows out.
// The file's size is zero where it is not known.
func ReadWork(fileBytes int64, rows, entries, valueBytes int) perf.Work {
	written := float64(rows+1)*indexBytes + float64(entries)*float64(indexBytes+valueBytes)
	return perf.Work{Traffic: []perf.Traffic{{Read: float64(fileBytes), Written: written}}, Launches: 1}
}

// OrderWork is the least that any ordering does: it streams the pattern, looks up a 4-byte label of the vertex at the far
// end of each entry, and writes the permutation.
func OrderWork(rows, entries int) perf.Work {
	n, nnz := float64(rows), float64(entries)
	return perf.Work{
		Traffic:  []perf.Traffic{{Read: (n + 1 + nnz) * indexBytes, Written: n * indexBytes}, {Random: nnz, Footprint: 4 * n}},
		Launches: 1,
	}
}
