package ranks

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// affinity names the processors to which the launcher has bound the process.
func affinity() string {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return ""
	}
	return fmt.Sprint(set)
}
