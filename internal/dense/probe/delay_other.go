//go:build !linux

package probe

// KnowsDelays says that [Delays] has figures on this system.
const KnowsDelays = false

// Delays returns zero, since the system does not say how long threads have waited for a core.
func Delays() (waiting, system float64) { return 0, 0 }
