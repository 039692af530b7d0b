package cuda

import (
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// A Pointer is an address on the device.
type Pointer uint64

// An Owner holds memory and graphs, and gives them back together.
type Owner struct {
	device   *Device
	releases []func()
}

// NewOwner returns an owner that the device releases at the latest when it is closed.
func (d *Device) NewOwner() *Owner {
	o := &Owner{device: d}
	d.owners[o] = true
	return o
}

// keep notes the call that destroys what the last call made, if that succeeded.
func (o *Owner) keep(call func(string, ...uintptr), destroy string, handle uintptr) {
	if o.device.err == nil {
		o.releases = append(o.releases, func() { call(destroy, handle) })
	}
}

// Release waits for the device, and gives everything back, even after an error.
func (o *Owner) Release() {
	d := o.device
	d.regardless(func() { d.driver("cuCtxSynchronize") })
	for _, release := range slices.Backward(o.releases) {
		d.regardless(release)
	}
	o.releases = nil
	delete(d.owners, o)
}

// Allocate returns uninitialized memory, aligned to 256 bytes.
func (o *Owner) Allocate(bytes int64) (p Pointer) {
	o.device.driver("cuMemAlloc_v2", uintptr(unsafe.Pointer(&p)), uintptr(max(bytes, 1)))
	o.keep(o.device.driver, "cuMemFree_v2", uintptr(p))
	return p
}

// AllocateOnHost is Allocate in the host's memory, which stays locked there. Kernels reach it over the bus.
func (o *Owner) AllocateOnHost(bytes int64) (p Pointer) {
	const mapped = 2
	var host uintptr
	o.device.driver("cuMemHostAlloc", uintptr(unsafe.Pointer(&host)), uintptr(max(bytes, 1)), mapped)
	o.keep(o.device.driver, "cuMemFreeHost", host)
	o.device.driver("cuMemHostGetDevicePointer_v2", uintptr(unsafe.Pointer(&p)), host, 0)
	return p
}

// FreeMemory returns the bytes that are not allocated.
func (d *Device) FreeMemory() int64 {
	var free, total uint64
	d.driver("cuMemGetInfo_v2", uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return int64(free)
}

// Bytes returns the size of a slice's elements together.
func Bytes[E any](values []E) int64 {
	var element E
	return int64(len(values)) * int64(unsafe.Sizeof(element))
}

// At returns the address of element i of the array at p.
func At[E any](p Pointer, i int64) Pointer {
	var element E
	return p + Pointer(i)*Pointer(unsafe.Sizeof(element))
}

// Upload waits for the main stream, and copies src to the device, as one of its [Transfers].
func Upload[E any](d *Device, dst Pointer, src []E) {
	if d.unstage(dst, memory.Bytes(src)) {
		return
	}
	d.transfers.Uploaded += Bytes(src)
	d.timeCopy(func() { d.Put(dst, memory.Bytes(src)) })
}

// Download is [Upload] the other way.
func Download[E any](d *Device, dst []E, src Pointer) {
	d.transfers.Downloaded += Bytes(dst)
	d.timeCopy(func() { d.Get(memory.Bytes(dst), src) })
}

func (d *Device) timeCopy(body func()) {
	d.Streams[0].Synchronize()
	start := time.Now()
	body()
	d.transfers.Copying += time.Since(start)
}

// Put copies src to the device after the work on the main stream, and waits for that. It counts as computation.
func (d *Device) Put(dst Pointer, src []byte) {
	d.transfer(src, func(host uintptr) {
		d.driver("cuMemcpyHtoDAsync_v2", uintptr(dst), host, uintptr(len(src)), d.Streams[0].handle)
	})
}

// Get is Put the other way.
func (d *Device) Get(dst []byte, src Pointer) {
	d.transfer(dst, func(host uintptr) {
		d.driver("cuMemcpyDtoHAsync_v2", host, uintptr(src), uintptr(len(dst)), d.Streams[0].handle)
	})
}

// transfer keeps the host's buffer pinned for as long as the driver may hold it.
func (d *Device) transfer(host []byte, begin func(host uintptr)) {
	if len(host) == 0 {
		return
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&host[0])
	begin(uintptr(unsafe.Pointer(&host[0])))
	d.Streams[0].Synchronize()
}
