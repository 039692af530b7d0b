//go:build !linux

package memlimit

import (
	"math"

	"github.com/pbnjay/memory"
)

func available(h heap) int64 {
	if total := memory.TotalMemory(); total > 0 {
		return int64(total) - h.inUse()
	}
	return math.MaxInt64
}
