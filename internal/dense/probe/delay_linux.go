package probe

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// KnowsDelays says that [Delays] has figures on this system.
const KnowsDelays = true

// Delays returns the seconds that this process's threads have so far waited for a core, and spent in the kernel, which is
// mostly to be given memory. A kernel that does not tell gives zero.
func Delays() (waiting, system float64) {
	const folder = "/proc/self/task/"
	threads, _ := os.ReadDir(folder)
	for _, thread := range threads {
		text, _ := os.ReadFile(folder + thread.Name() + "/schedstat") // nanoseconds on a core and in its queue, and turns
		if fields := bytes.Fields(text); len(fields) > 1 {
			queued, _ := strconv.ParseInt(string(fields[1]), 10, 64)
			waiting += time.Duration(queued).Seconds()
		}
	}
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage)
	return waiting, time.Duration(usage.Stime.Nano()).Seconds()
}
