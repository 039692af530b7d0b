package microbench

import (
	"context"
	"slices"
	"sort"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/perf"
)

// A Launcher runs a body on each of some ranks, such as threads or the processes of an MPI job. The ranks of this
// process must include rank 0 for a benchmark to record its cases.
type Launcher struct {
	Ranks int
	Run   func(body func(*message.Link) error) error
}

// OnThreads returns the launcher whose ranks are threads.
func OnThreads(ctx context.Context, ranks int) Launcher {
	return Launcher{ranks, func(body func(*message.Link) error) error { return message.Threads(ctx, ranks, body) }}
}

// table returns the times that rank 0 gives for 1, 2, 4 and more bytes.
func (l Launcher) table(body func(*message.Link) ([]float64, error)) (t perf.Table, err error) {
	err = l.Run(func(e *message.Link) error {
		seconds, err := body(e)
		for log := 0; log < len(seconds) && e.Rank() == 0; log++ {
			t = append(t, perf.Point{Size: 1 << log, Seconds: seconds[log]})
		}
		return err
	})
	return t, err
}

// A part owns a range of rows, and the entries of x in a range of columns. Its halo is the other columns that it uses.
type part struct {
	rowLo, rowHi, colLo, colHi int
	halo                       []int  // ascending
	sends, receives            []link // by ascending peer
}

// A link is the columns that pass between a part and a peer.
type link struct {
	peer    int
	columns []int
}

// splitRows cuts a pattern into parts of equal rows.
func splitRows(p *crs.Pattern, count int) []part {
	rows, cols := p.Dims()
	rowStart, columns := p.Arrays()
	parts := make([]part, count)
	for r := range parts {
		parts[r] = part{rowLo: rows * r / count, rowHi: rows * (r + 1) / count, colLo: cols * r / count, colHi: cols * (r + 1) / count}
	}
	for r := range parts {
		own := &parts[r]
		for _, j := range columns[rowStart[own.rowLo]:rowStart[own.rowHi]] {
			if j < own.colLo || j >= own.colHi {
				own.halo = append(own.halo, j)
			}
		}
		slices.Sort(own.halo)
		own.halo = slices.Compact(own.halo)
		for peer := range parts {
			if needed := own.halo[sort.SearchInts(own.halo, parts[peer].colLo):sort.SearchInts(own.halo, parts[peer].colHi)]; len(needed) > 0 {
				own.receives = append(own.receives, link{peer, needed})
				parts[peer].sends = append(parts[peer].sends, link{r, needed})
			}
		}
	}
	return parts
}

// haloSize counts the values in all halos, and the messages that carry them.
func haloSize(parts []part) (values float64, links int) {
	for _, p := range parts {
		values, links = values+float64(len(p.halo)), links+len(p.receives)
	}
	return values, links
}

func peers(links []link) (ranks []int) {
	for _, l := range links {
		ranks = append(ranks, l.peer)
	}
	return ranks
}

// PingPong measures messages of 2^0 to 2^maxLog bytes between pairs of ranks.
func PingPong(l Launcher, maxLog int) (perf.Table, error) {
	return l.table(func(e *message.Link) ([]float64, error) {
		return message.PingPong(e, affordableLog(maxLog, l.Ranks))
	})
}

// HaloPong measures messages of 2^0 to 2^maxLog bytes between the neighbours of a pattern that is split by rows.
func HaloPong(l Launcher, p *crs.Pattern, maxLog int) (perf.Table, error) {
	return haloPong(l, splitRows(p, l.Ranks), maxLog)
}

func haloPong(l Launcher, parts []part, maxLog int) (perf.Table, error) {
	_, links := haloSize(parts)
	return l.table(func(e *message.Link) ([]float64, error) {
		own := parts[e.Rank()]
		return message.HaloPong(e, peers(own.sends), peers(own.receives), affordableLog(maxLog, links))
	})
}

// affordableLog shortens the largest message until both ends of all links fit in 256 MB.
func affordableLog(maxLog, links int) int {
	for maxLog > 1 && links<<maxLog > 1<<26 {
		maxLog--
	}
	return maxLog
}

// RecordTable adds the entries of one of the model's tables as cases, whose sizes are bytes.
func (b *Bench) RecordTable(like report.Case, t perf.Table) {
	for _, p := range t {
		like.Size, like.Unit, like.Timing = p.Size, "bytes", report.Timing{Seconds: p.Seconds, Bytes: report.Count(p.Size)}
		b.Cases = append(b.Cases, like)
	}
}
