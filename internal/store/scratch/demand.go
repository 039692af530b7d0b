package scratch

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
)

// A Demand is what a factor takes, in bytes, if its blocks are in a file.
type Demand struct {
	// Fixed is the memory beside the pool, and Pool the least of that.
	Fixed, Pool int64
	// Disk bounds the file.
	Disk int64
	// Whole is the memory that it takes without a file.
	Whole int64
}

// Add counts another part of the factor, which shares the pool.
func (d *Demand) Add(other Demand) {
	d.Fixed, d.Pool, d.Disk, d.Whole = d.Fixed+other.Fixed, max(d.Pool, other.Pool), d.Disk+other.Disk, d.Whole+other.Whole
}

// Each page of the file costs its checksum and its share of the plans.
const bytesPerFilePage = 4 + 12

// Beside returns the memory that is not the pool's.
func (d Demand) Beside() int64 { return d.Fixed + d.Disk/Page*bytesPerFilePage + 4*Page }

// Least returns the least memory that can work.
func (d Demand) Least() int64 { return d.Beside() + (d.Pool/Page+1)*(Page+4) }

// PoolPages returns the pool that fits a limit of at least [Demand.Least], and leaves a share of the rest if it can.
func (d Demand) PoolPages(limit int64, share float64) int {
	room := int64(float64(limit-d.Beside()) * (1 - share) / (Page + 4))
	return int(max(d.Pool/Page+1, min(room, 4*d.Disk/Page)))
}

// A Refusal is that of a factor that does not fit in memory, with what a scratch directory does for it.
type Refusal struct {
	*crs.LimitError
	// Least is the least memory with a directory, and Disk the most that the factor takes there.
	Least, Disk int64
	// HasDir says that one was given, so that the limit is under Least.
	HasDir bool
	// Setting is the caller's name for the directory. Whose, if Least is not the factor's, says so, and ends in a space.
	Setting, Whose string
}

func (r *Refusal) Error() string {
	if r.HasDir {
		return fmt.Sprintf("even with %s, the least memory that can work is %s, and %s is available", r.Setting, RoundedUp(r.Least), humanize.Bytes(uint64(max(0, r.Available))))
	}
	return fmt.Sprintf("%v; with %s it would take up to %s of disk, and %sat least %s of memory", r.LimitError, r.Setting, RoundedUp(r.Disk), r.Whose, RoundedUp(r.Least))
}

func (r *Refusal) Unwrap() error { return r.LimitError }

// RoundedUp prints bytes so that the number, typed back, is enough.
func RoundedUp(bytes int64) string {
	unit := int64(1)
	for bytes > 999*unit {
		unit *= 10
	}
	return humanize.SIWithDigits(float64((bytes+unit-1)/unit*unit)*(1+1e-9), 2, "B")
}

// A shortage is the refusal of a file that the disk has no room for.
type shortage struct{ *crs.LimitError }

func (s *Space) lacks(needed, free int64) error {
	return &factor.ScratchError{Dir: s.dir, Err: shortage{&crs.LimitError{What: "the scratch file", Needed: needed, Available: free, Unit: "bytes"}}}
}

func (e shortage) Error() string {
	return fmt.Sprintf("needs %s of disk space, and the disk or the limit on a file leaves %s", RoundedUp(e.Needed), humanize.Bytes(uint64(e.Available)))
}

func (e shortage) Unwrap() error { return e.LimitError }
