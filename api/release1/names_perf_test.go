// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"context"

	"github.com/tacho-solver/tacho/perf"
)

func _(v *perf.Bound) {
	_ = perf.Bound{}
	var _ *float64 = &v.Seconds
	var _ *perf.Limit = &v.Limit
	var _ *float64 = &v.Compute
	var _ *float64 = &v.Stream
	var _ *float64 = &v.Random
	var _ *float64 = &v.Launch
	_ = perf.Bound{Seconds: v.Seconds, Limit: v.Limit, Compute: v.Compute, Stream: v.Stream, Random: v.Random, Launch: v.Launch}
	_ = *v == *v
}

func _(v *perf.Device) {
	_ = perf.Device{}
	var _ *string = &v.Name
	var _ *float64 = &v.PeakDouble
	var _ *float64 = &v.PeakSingle
	var _ *perf.Table = &v.Launch
	var _ *perf.Table = &v.Copy
	var _ *perf.Table = &v.Add
	var _ *perf.Table = &v.Read
	var _ *perf.Table = &v.Write
	var _ *perf.Table = &v.Gather
	var _ *perf.Table = &v.Upload
	var _ *perf.Table = &v.Download
	_ = perf.Device{Name: v.Name, PeakDouble: v.PeakDouble, PeakSingle: v.PeakSingle, Launch: v.Launch, Copy: v.Copy, Add: v.Add, Read: v.Read, Write: v.Write, Gather: v.Gather, Upload: v.Upload, Download: v.Download}
	var _ interface {
		Model() *perf.Model
		TransferBound(float64, float64) (float64, error)
		Validate() error
	} = v
}

func _(v *perf.FormatError) {
	_ = perf.FormatError{}
	var _ *string = &v.Path
	var _ *string = &v.Reason
	_ = perf.FormatError{Path: v.Path, Reason: v.Reason}
	_ = (*struct {
		Path   string
		Reason string
	})(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *perf.Limit) {
	_ = (*string)(v)
	_ = *v == *v
}

func _(v *perf.Model) {
	_ = perf.Model{}
	var _ *int = &v.Version
	var _ *string = &v.CPU
	var _ *string = &v.Kernel
	var _ *int = &v.Threads
	var _ *int = &v.Calibrations
	var _ *float64 = &v.PeakDouble
	var _ *float64 = &v.PeakSingle
	var _ *perf.Table = &v.Launch
	var _ *perf.Table = &v.Copy
	var _ *perf.Table = &v.Add
	var _ *perf.Table = &v.Read
	var _ *perf.Table = &v.Write
	var _ *perf.Table = &v.Gather
	var _ *perf.Table = &v.PingPong
	var _ *perf.Table = &v.HaloPong
	var _ **perf.Device = &v.Device
	_ = perf.Model{Version: v.Version, CPU: v.CPU, Kernel: v.Kernel, Threads: v.Threads, Calibrations: v.Calibrations, PeakDouble: v.PeakDouble, PeakSingle: v.PeakSingle, Launch: v.Launch, Copy: v.Copy, Add: v.Add, Read: v.Read, Write: v.Write, Gather: v.Gather, PingPong: v.PingPong, HaloPong: v.HaloPong, Device: v.Device}
	var _ interface {
		Bound(perf.Work) (perf.Bound, error)
		Corrected(perf.Stream) (perf.Table, error)
		CorrectedAt(perf.Stream, float64) (float64, error)
		Latency() (float64, error)
		Raw(perf.Stream) (perf.Table, error)
		RawAt(perf.Stream, float64) (float64, error)
		WriteFile(context.Context, string) error
	} = v
}

func _(v *perf.Options) {
	_ = perf.Options{}
	var _ *int = &v.Threads
	var _ *bool = &v.Full
	_ = perf.Options{Threads: v.Threads, Full: v.Full}
}

func _(v *perf.Point) {
	_ = perf.Point{}
	var _ *int64 = &v.Size
	var _ *float64 = &v.Seconds
	_ = perf.Point{Size: v.Size, Seconds: v.Seconds}
	_ = (*struct {
		Size    int64
		Seconds float64
	})(v)
	_ = *v == *v
}

func _(v *perf.Stream) {
	_ = (*string)(v)
	_ = *v == *v
	var _ interface {
		Transactions() int
	} = *v
}

func _(v *perf.Table) {
	_ = (*[]perf.Point)(v)
	var _ interface {
		At(float64) (float64, error)
	} = *v
}

func _(v *perf.Traffic) {
	_ = perf.Traffic{}
	var _ *float64 = &v.Read
	var _ *float64 = &v.Written
	var _ *float64 = &v.Random
	var _ *float64 = &v.Footprint
	_ = perf.Traffic{Read: v.Read, Written: v.Written, Random: v.Random, Footprint: v.Footprint}
	_ = *v == *v
}

func _(v *perf.Work) {
	_ = perf.Work{}
	var _ *float64 = &v.Flops
	var _ *bool = &v.Single
	var _ *[]perf.Traffic = &v.Traffic
	var _ *float64 = &v.Launches
	_ = perf.Work{Flops: v.Flops, Single: v.Single, Traffic: v.Traffic, Launches: v.Launches}
	var _ interface {
		Bytes() float64
	} = *v
}

func _() {
	var _ *perf.Stream = new(perf.Add)
	const _ = perf.Add
	_ = holds{false: {}, perf.Add == "add": {}}
	var _ *func() string = new(perf.CPU)
	var _ *func(int) (*perf.Model, bool) = new(perf.Cached)
	var _ *func(context.Context, perf.Options) (*perf.Model, error) = new(perf.Calibrate)
	var _ *perf.Limit = new(perf.Compute)
	const _ = perf.Compute
	_ = holds{false: {}, perf.Compute == "compute": {}}
	var _ *perf.Stream = new(perf.Copy)
	const _ = perf.Copy
	_ = holds{false: {}, perf.Copy == "copy": {}}
	var _ *perf.Stream = new(perf.CopyOrAdd)
	const _ = perf.CopyOrAdd
	_ = holds{false: {}, perf.CopyOrAdd == "copy or add": {}}
	var _ *error = &perf.ErrEmptyTable
	var _ *perf.Limit = new(perf.Latency)
	const _ = perf.Latency
	_ = holds{false: {}, perf.Latency == "latency": {}}
	var _ *func(context.Context, int) (*perf.Model, error) = new(perf.Load)
	var _ *perf.Limit = new(perf.Memory)
	const _ = perf.Memory
	_ = holds{false: {}, perf.Memory == "memory": {}}
	var _ *perf.Stream = new(perf.Read)
	const _ = perf.Read
	_ = holds{false: {}, perf.Read == "read": {}}
	var _ *func(string) (*perf.Model, error) = new(perf.ReadFile)
	var _ *func(context.Context, *perf.Model) *perf.Model = new(perf.Remember)
	const _, _ = perf.Version + int8(0), perf.Version + float32(0) // untyped
	var _ *int = new(perf.Version)
	const _ = perf.Version
	_ = holds{false: {}, perf.Version == 1: {}}
	var _ *perf.Stream = new(perf.Write)
	const _ = perf.Write
	_ = holds{false: {}, perf.Write == "write": {}}
}
