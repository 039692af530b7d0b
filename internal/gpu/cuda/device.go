package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tacho-solver/tacho/factor"
)

// ErrClosed is the error of a device, or of something on it, that is used after Close.
var ErrClosed = factor.ErrClosed

// UnlessClosed drops that error, for a Close.
func UnlessClosed(err error) error {
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

const (
	// Streams is the number of a device's streams. The first is the main one.
	Streams = 5
	// leastCapability is Volta, the first GPU whose lanes may wait for a value independently.
	leastCapability = 70
)

// A Device is the primary context of the first visible GPU, with its streams.
type Device struct {
	Name            string
	Capability      int // 90 for 9.0
	Multiprocessors int
	MostSharedBytes int // of a block
	Streams         [Streams]*Stream

	mu                 sync.Mutex
	libcuda, libcublas *library
	ordinal            int32
	driverVersion      int32 // 12040 for CUDA 12.4
	context            uintptr
	err                error
	own                *Owner
	owners             map[*Owner]bool
	modules            map[string]*Module
	transfers          Transfers

	starting chan struct{} // if not nil, it is closed once the fields above are set, or the fault
	fault    error
	waited   atomic.Int64
	stages   sync.Map // of *stage
}

const driverFile = "libcuda.so.1"

var blasFiles = []string{"libcublas.so.13", "libcublas.so.12"}

// Open loads the libraries and creates the context. Without them, or a GPU, it gives an [*UnavailableError].
func Open() (*Device, error) { return open(driverFile, blasFiles...) }

func open(driverFile string, blasFiles ...string) (*Device, error) {
	start := time.Now()
	d, err := load(driverFile)
	if err == nil {
		err = d.begin(blasFiles)
	}
	if err != nil {
		return nil, err
	}
	d.transfers.Setup = time.Since(start)
	return d, nil
}

func load(driverFile string) (*Device, error) {
	libcuda, err := openLibrary("libcuda", driverFile)
	if err != nil {
		return nil, unavailable("libcuda", "it comes with NVIDIA's driver", err.Error())
	}
	return &Device{libcuda: libcuda, owners: map[*Owner]bool{}, modules: map[string]*Module{}}, nil
}

// begin runs before any other call, and so takes no lock.
func (d *Device) begin(blasFiles []string) error {
	if d.identify(); d.err != nil {
		return &UnavailableError{"libcuda", d.err.Error()}
	}
	if d.Capability < leastCapability {
		return &UnavailableError{"libcuda", fmt.Sprintf("%s has compute capability %.1f, and 7.0 is needed", d.Name, float64(d.Capability)/10)}
	}
	return d.startWithAny(blasFiles)
}

// start creates the context and the streams, or leaves nothing.
func (d *Device) start() error {
	if d.driver("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&d.context)), uintptr(d.ordinal)); d.err != nil {
		return d.err
	}
	if err := d.do(func() {
		d.own = d.NewOwner()
		for i := range d.Streams {
			d.Streams[i] = d.newStream()
		}
	}); err != nil {
		return errors.Join(err, d.close())
	}
	return nil
}

func (d *Device) identify() {
	const multiprocessors, major, minor, mostShared = 16, 75, 76, 97
	d.driver("cuInit", 0)
	d.driver("cuDriverGetVersion", uintptr(unsafe.Pointer(&d.driverVersion)))
	d.driver("cuDeviceGet", uintptr(unsafe.Pointer(&d.ordinal)), 0)
	name := make([]byte, 256)
	d.driver("cuDeviceGetName", uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)-1), uintptr(d.ordinal))
	attribute := func(which uintptr) int {
		var value int32
		d.driver("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&value)), which, uintptr(d.ordinal))
		return int(value)
	}
	d.Name, d.Capability, d.Multiprocessors = goString(&name[0]), 10*attribute(major)+attribute(minor), attribute(multiprocessors)
	d.MostSharedBytes = attribute(mostShared)
}

// Do runs body alone, on a locked thread whose context is the device's, and returns the first error of its calls.
// A body that fails leaves nothing running.
func (d *Device) Do(body func()) error {
	if err := d.Wait(); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.do(body)
}

func (d *Device) do(body func()) error {
	if d.context == 0 {
		return ErrClosed
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	d.err = nil
	if d.driver("cuCtxPushCurrent_v2", d.context); d.err != nil {
		return d.err
	}
	if body(); d.err != nil {
		d.regardless(func() { d.driver("cuCtxSynchronize") })
	}
	var popped uintptr
	d.regardless(func() { d.driver("cuCtxPopCurrent_v2", uintptr(unsafe.Pointer(&popped))) })
	return d.err
}

// Fail makes an error, if it is one and the first, the result of the running [Device.Do]. It reports whether there is any.
func (d *Device) Fail(err error) bool {
	if d.err == nil {
		d.err = err
	}
	return d.err != nil
}

// Transfers totals what a device has spent on its context and modules, and on copies from and to the host.
type Transfers struct {
	Setup, Copying       time.Duration
	Uploaded, Downloaded int64
	// Judging is the part of those times that was for residuals.
	Judging time.Duration
}

// Judge runs a part of a [Device.Do] that is for residuals.
func (d *Device) Judge(body func()) {
	before := d.transfers.Setup + d.transfers.Copying
	body()
	d.transfers.Judging += d.transfers.Setup + d.transfers.Copying - before
}

// Transfers returns the totals so far.
func (d *Device) Transfers() Transfers {
	if !d.isStarted() {
		return Transfers{}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	t := d.transfers
	t.Setup += time.Duration(d.waited.Load())
	return t
}

// Close releases the context and all that its owners hold. A second call does nothing.
func (d *Device) Close() error {
	_ = d.Wait() // a start that fails leaves nothing
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.close()
}

func (d *Device) close() error {
	if d.context == 0 {
		return nil
	}
	_ = d.do(func() {
		for o := range d.owners {
			if o != d.own {
				o.Release()
			}
		}
		d.own.Release()
	})
	d.regardless(func() { d.driver("cuDevicePrimaryCtxRelease_v2", uintptr(d.ordinal)) })
	d.context = 0
	return d.err
}
