//go:build !linux

package memory

import (
	"math"

	machine "github.com/pbnjay/memory"
)

func available(h heap) int64 {
	if total := machine.TotalMemory(); total > 0 {
		return int64(total) - h.inUse()
	}
	return math.MaxInt64
}

// Confine has nothing to do on this system.
func Confine() {}
