package cuda

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// blasNeeds are what a major version of cuBLAS asks of the GPU and of the driver. It loads without them, and may fail
// only in its first product.
var blasNeeds = map[string]struct {
	capability int
	driver     int32
}{
	"libcublas.so.13": {75, 13000},
	"libcublas.so.12": {leastCapability, 12000},
}

// startWithAny starts the device with the first of the files that suits it, loads and makes its handles.
func (d *Device) startWithAny(blasFiles []string) error {
	var reasons []string
	for _, file := range blasFiles {
		if err := d.loadBLAS(file); err != nil {
			reasons = append(reasons, err.Error())
			continue
		}
		d.err = nil
		err := d.start()
		reason, isBLAS := blasFault(err)
		if !isBLAS {
			return err
		}
		reasons = append(reasons, file+": "+reason)
	}
	return unavailable("libcublas", "install a cuBLAS that suits the GPU and its driver, or name its folder in LD_LIBRARY_PATH", reasons...)
}

func (d *Device) loadBLAS(file string) (err error) {
	switch needs := blasNeeds[filepath.Base(file)]; {
	case d.Capability < needs.capability:
		return fmt.Errorf("%s needs compute capability %.1f, and %s has %.1f", file, float64(needs.capability)/10, d.Name, float64(d.Capability)/10)
	case d.driverVersion < needs.driver:
		return fmt.Errorf("%s needs a driver for CUDA %d, and this one is for %d.%d", file, needs.driver/1000, d.driverVersion/1000, d.driverVersion%1000/10)
	}
	d.libcublas, err = openLibrary("libcublas", file)
	return err
}

// blasFault describes an error that another cuBLAS might not give.
func blasFault(err error) (reason string, ok bool) {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Function + " failed with " + e.Reason, strings.HasPrefix(e.Function, "cublas") && !e.OutOfMemory
	}
	if e, ok := errors.AsType[*UnavailableError](err); ok {
		return e.Reason, e.Library == "libcublas"
	}
	return "", false
}
