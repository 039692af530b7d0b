package cuda

import (
	"runtime"
	"time"
	"unsafe"
)

// workspaceBytes is what NVIDIA recommends for a cuBLAS handle on Hopper. Streams that share none give the same bits each time.
const workspaceBytes = 32 << 20

// A Stream is a queue of work, with its own cuBLAS handle and workspace.
type Stream struct {
	device              *Device
	handle, event, blas uintptr
}

func (d *Device) newStream() *Stream {
	const nonBlocking, noTiming = 1, 2
	s := &Stream{device: d}
	d.driver("cuStreamCreate", uintptr(unsafe.Pointer(&s.handle)), nonBlocking)
	d.own.keep(d.driver, "cuStreamDestroy_v2", s.handle)
	d.driver("cuEventCreate", uintptr(unsafe.Pointer(&s.event)), noTiming)
	d.own.keep(d.driver, "cuEventDestroy_v2", s.event)
	workspace := d.own.Allocate(workspaceBytes)
	d.blas("cublasCreate_v2", uintptr(unsafe.Pointer(&s.blas)))
	d.own.keep(d.blas, "cublasDestroy_v2", s.blas)
	d.blas("cublasSetStream_v2", s.blas, s.handle) // first, since it resets the workspace
	d.blas("cublasSetWorkspace_v2", s.blas, uintptr(workspace), workspaceBytes)
	return s
}

// Synchronize waits for the work queued so far.
func (s *Stream) Synchronize() { s.device.driver("cuStreamSynchronize", s.handle) }

// After makes later work wait for all that is queued on another stream so far.
func (s *Stream) After(other *Stream) {
	s.device.driver("cuEventRecord", other.event, other.handle)
	s.device.driver("cuStreamWaitEvent", s.handle, other.event, 0)
}

// Set queues the setting of bytes to a value.
func (s *Stream) Set(p Pointer, value byte, bytes int64) {
	if bytes > 0 {
		s.device.driver("cuMemsetD8Async", uintptr(p), uintptr(value), uintptr(bytes), s.handle)
	}
}

// A Module is PTX that the driver has compiled.
type Module struct {
	device *Device
	handle uintptr
}

// Module returns the module of a name, which is loaded from the PTX that source gives on first use.
func (d *Device) Module(name string, source func() string) *Module {
	if m := d.modules[name]; m != nil {
		return m
	}
	start, m := time.Now(), &Module{device: d}
	text := append([]byte(source()), 0)
	d.driver("cuModuleLoadData", uintptr(unsafe.Pointer(&m.handle)), uintptr(unsafe.Pointer(&text[0])))
	if d.own.keep(d.driver, "cuModuleUnload", m.handle); d.err == nil {
		d.modules[name] = m
	}
	d.transfers.Setup += time.Since(start)
	return m
}

// A Kernel is a function of a module.
type Kernel uintptr

// Kernel finds a function by its name.
func (m *Module) Kernel(name string) (k Kernel) {
	text := append([]byte(name), 0)
	m.device.driver("cuModuleGetFunction", uintptr(unsafe.Pointer(&k)), m.handle, uintptr(unsafe.Pointer(&text[0])))
	return k
}

// AllowShared lets the launches of a kernel ask for so many bytes of shared memory, which may be more than 48 KB.
func (d *Device) AllowShared(k Kernel, bytes int) {
	const mostDynamicShared = 8
	d.driver("cuFuncSetAttribute", uintptr(k), mostDynamicShared, uintptr(bytes))
}

// A Grid is the shape of a launch.
type Grid struct{ Blocks, Threads, SharedBytes int }

// Launch queues a kernel whose parameters, end to end, are laid out as args is. An empty grid does nothing.
func Launch[A any](s *Stream, k Kernel, g Grid, args A) {
	const bufferPointer, bufferSize = 1, 2
	if g.Blocks == 0 {
		return
	}
	call := &struct {
		args  A
		size  uintptr
		extra [5]uintptr
	}{args: args, size: unsafe.Sizeof(args)}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(call)
	call.extra = [5]uintptr{bufferPointer, uintptr(unsafe.Pointer(&call.args)), bufferSize, uintptr(unsafe.Pointer(&call.size))}
	s.device.driver("cuLaunchKernel", uintptr(k), uintptr(g.Blocks), 1, 1, uintptr(g.Threads), 1, 1, uintptr(g.SharedBytes),
		s.handle, 0, uintptr(unsafe.Pointer(&call.extra)))
}

// A Graph is recorded work that can be replayed. The zero value is none.
type Graph uintptr

// Capture records, without running it, the work that body queues on the main stream and on those that it joins again.
func (o *Owner) Capture(body func()) (g Graph) {
	const threadLocal = 1
	d, main := o.device, o.device.Streams[0].handle
	if d.driver("cuStreamBeginCapture_v2", main, threadLocal); d.err != nil {
		return 0
	}
	body()
	var recorded uintptr
	d.regardless(func() { d.driver("cuStreamEndCapture", main, uintptr(unsafe.Pointer(&recorded))) })
	d.driver("cuGraphInstantiateWithFlags", uintptr(unsafe.Pointer(&g)), recorded, 0)
	o.keep(d.driver, "cuGraphExecDestroy", uintptr(g))
	if recorded != 0 {
		d.regardless(func() { d.driver("cuGraphDestroy", recorded) })
	}
	return g
}

// Replay queues a graph.
func (s *Stream) Replay(g Graph) { s.device.driver("cuGraphLaunch", uintptr(g), s.handle) }
