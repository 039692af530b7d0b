package cuda

import (
	"runtime"
	"slices"
	"time"
	"unsafe"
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

// Upload waits for the main stream, and copies src to the device.
func Upload[E any](d *Device, dst Pointer, src []E) {
	d.transfers.Uploaded += Bytes(src)
	transfer(d, src, func(host, bytes uintptr) {
		d.driver("cuMemcpyHtoDAsync_v2", uintptr(dst), host, bytes, d.Streams[0].handle)
	})
}

// Download waits for the main stream, and copies to dst from the device.
func Download[E any](d *Device, dst []E, src Pointer) {
	d.transfers.Downloaded += Bytes(dst)
	transfer(d, dst, func(host, bytes uintptr) {
		d.driver("cuMemcpyDtoHAsync_v2", host, uintptr(src), bytes, d.Streams[0].handle)
	})
}

// transfer keeps the host's buffer pinned for as long as the driver may hold it, and counts the time of the copy alone.
func transfer[E any](d *Device, host []E, begin func(host, bytes uintptr)) {
	if d.Streams[0].Synchronize(); len(host) == 0 {
		return
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&host[0])
	start := time.Now()
	begin(uintptr(unsafe.Pointer(&host[0])), uintptr(Bytes(host)))
	d.Streams[0].Synchronize()
	d.transfers.Copying += time.Since(start)
}
