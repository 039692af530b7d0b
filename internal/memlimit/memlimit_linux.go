package memlimit

import (
	"math"
	"os"
	"strconv"
	"strings"

	cgroup "github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
	"golang.org/x/sys/unix"
)

// arenaSlack is address space that an allocation may cost beyond its size: the Go heap grows by arenas of 64 MiB.
const arenaSlack = 64 << 20

func available(h heap) int64 {
	room := int64(memory.TotalMemory()) - h.inUse()
	if free, ok := procBytes("/proc/meminfo", "MemAvailable"); ok {
		room = free + h.free
	}
	if limit, err := cgroup.FromCgroup(); err == nil && limit > 0 && limit < math.MaxInt64 {
		room = min(room, int64(limit)-h.inUse())
	}
	for resource, key := range map[int]string{unix.RLIMIT_AS: "VmSize", unix.RLIMIT_DATA: "VmData"} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur < math.MaxInt64 {
			used, _ := procBytes("/proc/self/status", key)
			room = min(room, int64(limit.Cur)-used-arenaSlack+h.free+h.released)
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
