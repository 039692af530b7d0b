package memory

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	machine "github.com/pbnjay/memory"
	"golang.org/x/sys/unix"
)

// An allocation may cost address space beyond its size, since the Go heap grows by arenas; and so does a thread's stack.
const arenaBytes, stackBytes = 64 << 20, 8 << 20

// Confine prepares a program, at its start, for a limit on its address space. It starts it anew with one arena for the
// C library, which would reserve 64 MiB for each thread, and has garbage collected before the heap meets the limit.
func Confine() {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur >= math.MaxInt64 {
		return
	}
	if path, err := os.Executable(); err == nil && os.Getenv("MALLOC_ARENA_MAX") == "" {
		_ = unix.Exec(path, os.Args, append([]string{"MALLOC_ARENA_MAX=1"}, os.Environ()...)) // if it fails, go on as we are
	}
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), max(arenaBytes, Available()/2)))
}

func available(h heap) int64 {
	room := int64(machine.TotalMemory()) - h.inUse()
	if free, ok := procBytes("/proc/meminfo", "MemAvailable"); ok {
		room = free + h.free
	}
	room = min(room, cgroupRoom(os.DirFS("/"))+h.free)
	for resource, key := range map[int]string{unix.RLIMIT_AS: "VmSize", unix.RLIMIT_DATA: "VmData"} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur < math.MaxInt64 {
			used, _ := procBytes("/proc/self/status", key)
			// An array lies in new addresses or in a gap between what is in use, never in both.
			fresh := int64(limit.Cur) - used - arenaBytes - stackBytes*int64(runtime.GOMAXPROCS(0)+2)
			room = min(room, max(fresh, h.free+h.released-h.inUse()))
		}
	}
	return room
}

// PeakRSS returns the most memory that the process has had resident, in bytes, or 0 if the system does not say.
func PeakRSS() int64 {
	// getrusage would also count what the parent held before exec.
	peak, _ := procBytes("/proc/self/status", "VmHWM")
	return peak
}

// procBytes reads a line "key: N kB".
func procBytes(path, key string) (int64, bool) {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[0] == key+":" {
			kib, err := strconv.ParseInt(fields[1], 10, 64)
			return kib << 10, err == nil
		}
	}
	return 0, false
}
