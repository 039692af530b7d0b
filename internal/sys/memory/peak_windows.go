package memory

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// PeakRSS returns the most memory that the process has had resident, in bytes, or 0 if the system does not say.
func PeakRSS() int64 {
	// This is PROCESS_MEMORY_COUNTERS.
	var counters struct {
		size, pageFaults uint32
		peakWorkingSet   uintptr
		_                [7]uintptr
	}
	counters.size = uint32(unsafe.Sizeof(counters))
	query := windows.NewLazySystemDLL("psapi.dll").NewProc("GetProcessMemoryInfo")
	if ok, _, _ := query.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), uintptr(counters.size)); ok == 0 {
		return 0
	}
	return int64(counters.peakWorkingSet)
}
