// Package perf models a machine by measured tables, and bounds from them the time of any counted work.
//
// [Load] gives this machine's [Model]. Count a kernel's [Work], and [Model.Bound] gives the least time that it can take;
// that over the measured time is the kernel's efficiency. The formulas are in docs/model.md.
package perf

import (
	"cmp"
	"fmt"
	"maps"
)

// Version is the version of the models that this package writes. It reads all earlier ones.
const Version = 1

// A Model is what one machine was measured to do with one kernel set and thread count.
type Model struct {
	Version int    `json:"version"`
	CPU     string `json:"cpu"`
	Kernel  string `json:"kernel"`
	Threads int    `json:"threads"`
	// Calibrations counts the measurements of which the model holds the best.
	Calibrations int `json:"calibrations"`

	// PeakDouble and PeakSingle are the flops a second of multiply-adds from registers, on all threads.
	PeakDouble float64 `json:"peak_double_flops"`
	PeakSingle float64 `json:"peak_single_flops"`

	// Launch is the time to launch an empty parallel loop and wait for it, by its number of iterations.
	Launch Table `json:"launch"`
	// The STREAM tables hold the time of one memory transaction for each value, by the bytes of one array.
	Copy  Table `json:"copy"`
	Add   Table `json:"add"`
	Read  Table `json:"read"`
	Write Table `json:"write"`
	// Gather is the time to sum an array of doubles in random order, by its bytes. Without [Options.Full] it is scaled from
	// the first 2^20 accesses.
	Gather Table `json:"gather"`
	// Chase is the time of one load whose address depends on the last, by the bytes that the addresses spread over.
	// Touch is the time that one thread takes to write memory that is new to the process, by its bytes.
	// Both are empty in a model of the first release.
	Chase Table `json:"chase,omitempty"`
	Touch Table `json:"touch,omitempty"`
	// Routines hold the time of a unit of work in each of tacho's own routines, by size, and Build tells the code that was
	// timed. [Calibrate] leaves them to tacho.LoadModel. The names of the routines may change with the code.
	Routines map[string]Table `json:"routines,omitempty"`
	Build    string           `json:"build,omitempty"`
	// PingPong and HaloPong are half of a round trip, by the bytes of one message: between two threads, and with all the
	// neighbours of a banded matrix in 2 to 8 parts.
	PingPong Table `json:"pingpong"`
	HaloPong Table `json:"halopong"`
	// DiskRead and DiskWrite are the times of one transfer from and to a scratch file, by its bytes, from 4 KiB to 2 MiB:
	// the mean of many direct ones, with four under way.
	// They belong to a directory, and so are empty until tacho.MeasureDisk fills them.
	DiskRead  Table `json:"disk_read,omitempty"`
	DiskWrite Table `json:"disk_write,omitempty"`
	// Device is the machine's GPU, or nil unless it was measured.
	Device *Device `json:"device,omitempty"`

	_ struct{}
}

func (m *Model) tables() map[string]*Table {
	return map[string]*Table{
		"launch": &m.Launch, "copy": &m.Copy, "add": &m.Add, "read": &m.Read, "write": &m.Write,
		"gather": &m.Gather, "pingpong": &m.PingPong, "halopong": &m.HaloPong, "chase": &m.Chase, "touch": &m.Touch,
		"disk_read": &m.DiskRead, "disk_write": &m.DiskWrite,
	}
}

// Latency returns the seconds of one launch: an empty loop with an iteration for each thread.
func (m *Model) Latency() (float64, error) { return m.Launch.At(float64(m.Threads)) }

// A Stream names a STREAM table.
type Stream string

// The STREAM tables.
const (
	Copy  Stream = "copy"  // c = a: two transactions for each value
	Add   Stream = "add"   // c = a + b: three
	Read  Stream = "read"  // the sum of a: one
	Write Stream = "write" // c = a constant: one
	// CopyOrAdd is no table of its own: a look-up gives the smaller of Copy's and Add's times.
	CopyOrAdd Stream = "copy or add"
)

// Transactions returns the number of arrays that the kernel streams, or 0 if s is not one kernel.
func (s Stream) Transactions() int {
	return map[Stream]int{Copy: 2, Add: 3, Read: 1, Write: 1}[s]
}

// Raw returns a STREAM table as it was measured.
func (m *Model) Raw(s Stream) (Table, error) {
	if s.Transactions() == 0 {
		return nil, fmt.Errorf("perf: %q is not a STREAM table", s)
	}
	return *m.tables()[string(s)], nil
}

// Corrected returns a STREAM table with the launch latency taken off each kernel's time, except where that leaves
// zero or less.
func (m *Model) Corrected(s Stream) (Table, error) {
	raw, err := m.Raw(s)
	if err != nil {
		return nil, err
	}
	latency, err := m.Latency()
	if err != nil {
		return nil, err
	}
	corrected := append(Table(nil), raw...)
	for i, p := range raw {
		if left := p.Seconds - latency/float64(s.Transactions()); left > 0 {
			corrected[i].Seconds = left
		}
	}
	return corrected, nil
}

// RawAt returns the seconds to stream an array of so many bytes once, the launch included.
func (m *Model) RawAt(s Stream, bytes float64) (float64, error) { return streamAt(m.Raw, s, bytes) }

// CorrectedAt returns the seconds to stream an array of so many bytes once, without the launch.
func (m *Model) CorrectedAt(s Stream, bytes float64) (float64, error) {
	return streamAt(m.Corrected, s, bytes)
}

func streamAt(table func(Stream) (Table, error), s Stream, bytes float64) (float64, error) {
	if s == CopyOrAdd {
		copying, err := streamAt(table, Copy, bytes)
		if err != nil {
			return 0, err
		}
		adding, err := streamAt(table, Add, bytes)
		return min(copying, adding), err
	}
	t, err := table(s)
	if err != nil {
		return 0, err
	}
	return t.At(bytes)
}

// improve takes from another model of the same machine each better time, and each size that m lacks.
// The routines' times are to be typical, not the best, so it takes only those that m lacks.
func (m *Model) improve(other *Model) {
	m.Calibrations += other.Calibrations
	m.PeakDouble, m.PeakSingle = max(m.PeakDouble, other.PeakDouble), max(m.PeakSingle, other.PeakSingle)
	if m.Build = cmp.Or(m.Build, other.Build); m.Build == other.Build && other.Routines != nil {
		routines := maps.Clone(other.Routines)
		maps.Copy(routines, m.Routines)
		m.Routines = routines
	}
	theirs := other.tables()
	for name, table := range m.tables() {
		for _, p := range *theirs[name] {
			*table = table.with(p)
		}
	}
}
