package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestACgroupLeavesItsLimitLessAllButPageCache(t *testing.T) {
	const v2, v1, self = "sys/fs/cgroup/", "sys/fs/cgroup/memory/", "proc/self/cgroup"
	for want, files := range map[int64]map[string]string{
		math.MaxInt64 / 2: {self: "0::/\n", v2 + "memory.max": "max\n"},
		400: {self: "0::/a/b\n", v2 + "a/b/memory.max": "800\n", v2 + "a/b/memory.current": "100\n", v2 + "a/memory.max": "1000\n",
			v2 + "a/memory.current": "900\n", v2 + "a/memory.stat": "file 350\nshmem 50\nactive_file 100\ninactive_file 200\n"},
		500: {self: "5:cpu:/\n4:memory:/docker/x\n0::/\n", v1 + "memory.limit_in_bytes": "1000\n", v1 + "memory.usage_in_bytes": "700\n",
			v1 + "memory.stat": "inactive_file 10\ntotal_inactive_file 200\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupRoom(root); got != want {
			t.Errorf("%d bytes are left, want %d", got, want)
		}
	}
}
