package memory

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cgroupRoom returns the least that the process's cgroup or one above it leaves. Page cache counts as free.
// A container mounts its own group as the root, where the walk upwards ends.
func cgroupRoom(root fs.FS) int64 {
	read := func(name string) string {
		text, _ := fs.ReadFile(root, name)
		return strings.TrimSpace(string(text))
	}
	room := int64(math.MaxInt64 / 2)
	for line := range strings.Lines(read("proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		mount, limitFile, usedFile, prefix := "sys/fs/cgroup", "/memory.max", "/memory.current", ""
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			mount, limitFile, usedFile, prefix = mount+"/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_"
		} else if controllers != "" {
			continue
		}
		for dir := mount + path.Clean("/"+group); len(dir) >= len(mount); dir = path.Dir(dir) {
			limit, err := strconv.ParseInt(read(dir+limitFile), 10, 64)
			if err != nil || limit >= math.MaxInt64/2 {
				continue
			}
			used, _ := strconv.ParseInt(read(dir+usedFile), 10, 64)
			for stat := range strings.Lines(read(dir + "/memory.stat")) {
				if key, value, _ := strings.Cut(strings.TrimSpace(stat), " "); key == prefix+"active_file" || key == prefix+"inactive_file" {
					cache, _ := strconv.ParseInt(value, 10, 64)
					used -= cache
				}
			}
			room = min(room, limit-max(0, used))
		}
	}
	return room
}
