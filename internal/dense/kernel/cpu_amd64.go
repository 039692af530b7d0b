//go:build !purego

package kernel

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

func vectorFamilies() (usable []*family) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasFMA {
		usable = append(usable, avx512Family(nil))
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		usable = append(usable, avx2Family(wordShuffles()))
	}
	return usable
}

// wordShuffles gives, for each mask, the operand of VPERMPS and then the words to keep.
func wordShuffles() *shuffleTable {
	table := new(shuffleTable)
	for mask := range table {
		source := uint32(0)
		for word := range 8 {
			if mask>>word&1 == 1 {
				binary.LittleEndian.PutUint32(table[mask][4*word:], source)
				binary.LittleEndian.PutUint32(table[mask][32+4*word:], 1<<32-1)
				source++
			}
		}
	}
	return table
}
