//go:build !unix && !windows

package memory

// PeakRSS returns 0, since the system does not say how much memory the process has had resident.
func PeakRSS() int64 { return 0 }
