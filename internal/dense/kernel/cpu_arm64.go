//go:build !purego

package kernel

// Every arm64 CPU has NEON.
func vectorFamilies() []*family { return []*family{neonFamily(byteShuffles())} }

// byteShuffles gives, for each mask, the operands of two TBLs. An index out of range makes a zero.
func byteShuffles() *shuffleTable {
	table := new(shuffleTable)
	for mask := range table {
		source := byte(0)
		for b := range 32 {
			table[mask][b] = 0xff
			if mask>>(b/4)&1 == 1 {
				table[mask][b] = source
				source++
			}
		}
	}
	return table
}
