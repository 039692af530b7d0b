// Package cuda calls NVIDIA's driver and cuBLAS without cgo. It loads them only in [Open].
//
// All work runs inside [Device.Do], which returns the first error of any call in it; the calls after that one do nothing.
package cuda

import (
	"fmt"
	"strings"
	"unsafe"
)

// An UnavailableError says that a library, or a GPU that it can drive, is missing.
type UnavailableError struct {
	// Library is "libcuda" or "libcublas".
	Library string
	Reason  string
}

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("the GPU cannot be used: %s: %s", e.Library, e.Reason)
}

// An Error is a failed call of the driver or of cuBLAS.
type Error struct {
	Function, Reason string
	OutOfMemory      bool
}

func (e *Error) Error() string { return fmt.Sprintf("the GPU failed in %s: %s", e.Function, e.Reason) }

// A library finds each function when it is first called.
type library struct {
	name      string
	handle    uintptr
	functions map[string]uintptr
}

func openLibrary(name, file string) (*library, error) {
	handle, err := dlopen(file)
	if err != nil {
		return nil, err
	}
	return &library{name, handle, map[string]uintptr{}}, nil
}

func unavailable(name, advice string, reasons ...string) error {
	if !supported {
		return &UnavailableError{name, reasons[0]}
	}
	return &UnavailableError{name, strings.Join(reasons, "; ") + "; " + advice}
}

//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) (uintptr, error) {
	function, ok := l.functions[name]
	if !ok {
		var err error
		if function, err = dlsym(l.handle, name); err != nil {
			return 0, &UnavailableError{l.name, "it is too old to have " + name}
		}
		l.functions[name] = function
	}
	return callC(function, args...), nil
}

// driver calls a function of the driver, unless an earlier call has failed.
//
//go:uintptrescapes
func (d *Device) driver(name string, args ...uintptr) {
	const outOfMemory = 2
	if d.err != nil {
		return
	}
	status, err := d.libcuda.call(name, args...)
	if d.err = err; uint32(status) != 0 {
		var text *byte
		_, _ = d.libcuda.call("cuGetErrorString", status, uintptr(unsafe.Pointer(&text)))
		d.err = &Error{name, fmt.Sprintf("%s (error %d)", goString(text), uint32(status)), uint32(status) == outOfMemory}
	}
}

// blas is driver for cuBLAS.
//
//go:uintptrescapes
func (d *Device) blas(name string, args ...uintptr) {
	const allocationFailed = 3
	if d.err != nil {
		return
	}
	status, err := d.libcublas.call(name, args...)
	if d.err = err; uint32(status) != 0 {
		d.err = &Error{name, fmt.Sprintf("status %d", uint32(status)), uint32(status) == allocationFailed}
	}
}

// regardless makes calls even after a failure, which it keeps as the first.
func (d *Device) regardless(calls func()) {
	first := d.err
	d.err = nil
	if calls(); first != nil {
		d.err = first
	}
}

func goString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
