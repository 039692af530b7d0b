//go:build (linux || darwin) && !android && !ios && (amd64 || arm64)

package mpi

import (
	"cmp"
	"errors"
	"os"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Join returns a private copy of a communicator of a program that has started MPI, and the function that frees the copy.
// All its ranks call both together. The communicator is given as Fortran holds it, which is an integer in every interface.
// Nothing else of MPI or of the process is changed.
func Join(communicator int) (_ World, leave func() error, err error) {
	l, unload := findLoaded()
	if l == nil {
		return nil, nil, errors.New("this process has loaded no libmpi that tacho knows: link it with MPICH, Open MPI or an MPI 5 library, and call MPI_Init first")
	}
	w := &world{library: l, piece: maxPiece, yield: libc("sched_yield")}
	if err := w.duplicate(communicator); err != nil {
		unload()
		return nil, nil, err
	}
	return w, func() error {
		defer unload()
		return w.free()
	}, nil
}

// findLoaded looks among the program's own symbols, and then for a library that it has opened privately.
func findLoaded() (l *library, unload func()) {
	if l, err := bind(purego.RTLD_DEFAULT, "in the program"); err == nil {
		return l, func() {}
	}
	noLoad := 4
	if runtime.GOOS == "darwin" {
		noLoad = 0x10
	}
	for _, path := range append([]string{os.Getenv("TACHO_MPI_LIB")}, fileNames()...) {
		handle, err := purego.Dlopen(path, purego.RTLD_NOW|noLoad)
		if err != nil {
			continue
		}
		unload = func() { _ = purego.Dlclose(handle) } // the program still holds it
		if l, err := bind(handle, path); err == nil {
			return l, unload
		}
		unload()
	}
	return nil, nil
}

// flag calls a function whose only argument is the place for its answer.
func (l *library) flag(name string) bool {
	answer := new(int32)
	purego.SyscallN(l.symbol(name), uintptr(unsafe.Pointer(answer)))
	return *answer != 0
}

func (w *world) duplicate(communicator int) error {
	if !w.flag("MPI_Initialized") || w.flag("MPI_Finalized") {
		return errors.New("MPI is not running: a communicator is joined between MPI_Init and MPI_Finalize")
	}
	given, inter, own := uintptr(uint32(communicator)), new(int32), new(uintptr)
	if w.fromInteger != "" {
		given, _, _ = purego.SyscallN(w.symbol(w.fromInteger), given)
	}
	if given == 0 || given == w.null {
		return errors.New("the communicator is null")
	}
	code, _, _ := purego.SyscallN(w.symbol("MPI_Comm_test_inter"), given, uintptr(unsafe.Pointer(inter)))
	if *inter != 0 {
		return errors.New("the communicator is an intercommunicator")
	}
	if err := w.check("MPI_Comm_test_inter", code); err != nil {
		return err
	}
	code, _, _ = purego.SyscallN(w.symbol("MPI_Comm_dup"), given, uintptr(unsafe.Pointer(own)))
	w.world = *own
	if err := w.check("MPI_Comm_dup", code); err != nil {
		return err
	}
	if err := w.enter(); err != nil {
		return cmp.Or(err, w.free())
	}
	return nil
}

func (w *world) free() error {
	if w.abandon(); w.flag("MPI_Finalized") {
		return nil
	}
	own := new(w.world)
	code, _, _ := purego.SyscallN(w.symbol("MPI_Comm_free"), uintptr(unsafe.Pointer(own)))
	return w.check("MPI_Comm_free", code)
}
