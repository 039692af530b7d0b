package scratch

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

const (
	// The largest transfer has 2^largestLog pages, and the file 2^fileLog.
	largestLog, fileLog = 9, 14
	// mostTransfers of one size tell its time.
	mostTransfers = 128
)

// Measure returns the times of one read and of one write in a directory, by their bytes, with as many under way as a factor has.
// It takes 64 MiB of it, and 8 MiB of memory.
func Measure(ctx context.Context, dir string) (reads, writes perf.Table, err error) {
	s, err := Open(ctx, dir, task.Runners<<largestLog)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	if _, err := s.Reserve(1, []int{1 << fileLog}); err != nil {
		return nil, nil, err
	}
	_, _ = rand.NewChaCha8([32]byte{}).Read(s.pool) // some disks compress
	for log := largestLog; log >= 0; log -= 3 {
		pages := 1 << log
		count := min(mostTransfers, 1<<fileLog/pages)
		each := func(transfer func(first, at, pages int) error) perf.Table {
			start := time.Now()
			s.Forget()
			task.For(task.Runners, count, func(runner, i int) {
				if ctx.Err() == nil {
					_ = transfer(i*pages, runner<<largestLog, pages) // the space keeps its first error
				}
			})
			return perf.Table{{Size: int64(pages) * Page, Seconds: max(1e-9, time.Since(start).Seconds()/float64(count))}}
		}
		writes = append(each(s.write), writes...)
		reads = append(each(s.read), reads...)
	}
	return reads, writes, cmp.Or(s.Err(), ctx.Err())
}
