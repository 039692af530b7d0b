//go:build (linux || darwin) && !android && !ios && (amd64 || arm64)

package mpi

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

// An abi is the constants of one binary interface, from its mpi.h. Handles of 32 bits travel in whole registers.
type abi struct {
	world, null, byteType, errorsReturn uintptr
	statusesIgnore, funneled            uintptr
	requestSize                         int
	fromInteger                         string // the function that takes a communicator as Fortran holds it, if that differs
}

var (
	mpichABI    = abi{world: 0x44000000, null: 0x04000000, byteType: 0x4c00010d, errorsReturn: 0x54000001, statusesIgnore: 1, funneled: 1, requestSize: 4}
	standardABI = abi{world: 0x101, null: 0x100, byteType: 0x247, errorsReturn: 0x143, funneled: 1024, requestSize: 8, fromInteger: "MPI_Comm_fromint"}
)

// maxText is the largest of MPI_MAX_LIBRARY_VERSION_STRING and MPI_MAX_ERROR_STRING in any of them.
const maxText = 8192

// A library is a loaded libmpi.
type library struct {
	abi
	handle        uintptr
	path, version string

	initialized, initThread, finalize, commRank, commSize, setErrhandler, errorString, isend, irecv, testsome uintptr
}

// fileNames lists the libraries' names, the launcher's kind first.
func fileNames() []string {
	names := []string{"libmpi.so.12", "libmpich.so.12", "libmpi_abi.so.1", "libmpi.so.40"}
	if runtime.GOOS == "darwin" {
		names = []string{"libmpi.12.dylib", "libmpich.12.dylib", "libmpi_abi.1.dylib", "libmpi.40.dylib"}
	}
	if os.Getenv("OMPI_COMM_WORLD_SIZE") != "" {
		slices.Reverse(names)
	}
	return names
}

// folders lists where the mpiexec on the path keeps its library, before and after following links.
func folders() (list []string) {
	launcher, err := exec.LookPath("mpiexec")
	if err != nil {
		return nil
	}
	target, _ := filepath.EvalSymlinks(launcher)
	for _, path := range []string{target, launcher} {
		for _, lib := range []string{"lib", "lib64", "lib/release"} {
			if folder := filepath.Join(filepath.Dir(path), "..", lib); path != "" && !slices.Contains(list, folder) {
				list = append(list, folder)
			}
		}
	}
	return list
}

func find() (*library, error) {
	if path := os.Getenv("TACHO_MPI_LIB"); path != "" {
		l, err := load(path)
		if err != nil {
			return nil, startErrorf("cannot load libmpi from TACHO_MPI_LIB=%s: %v", path, err)
		}
		return l, nil
	}
	places, broken := folders(), ""
	for _, folder := range append(slices.Clone(places), "") {
		for _, name := range fileNames() {
			path := filepath.Join(folder, name)
			l, err := load(path)
			if err == nil {
				return l, nil
			}
			if _, missing := os.Stat(path); missing == nil && broken == "" {
				broken = fmt.Sprintf(" (%v)", err)
			}
		}
	}
	beside := "beside mpiexec, which is not on the path"
	if places != nil {
		beside = "beside mpiexec, in " + strings.Join(places, ", ")
	}
	return nil, startErrorf("cannot load libmpi%s: looked for %s %s, and on the loader's path; install MPICH or Open MPI, or set TACHO_MPI_LIB to the library's file",
		broken, strings.Join(fileNames(), ", "), beside)
}

// load opens a library globally, since its plug-ins look for its symbols.
func load(path string) (*library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, err
	}
	return bind(handle, path)
}

func bind(handle uintptr, path string) (*library, error) {
	l := &library{handle: handle, path: path}
	var getVersion uintptr
	for name, address := range map[string]*uintptr{
		"MPI_Init_thread": &l.initThread, "MPI_Finalize": &l.finalize, "MPI_Comm_rank": &l.commRank, "MPI_Comm_size": &l.commSize,
		"MPI_Comm_set_errhandler": &l.setErrhandler, "MPI_Error_string": &l.errorString, "MPI_Get_library_version": &getVersion,
		"MPI_Initialized": &l.initialized, "MPI_Isend": &l.isend, "MPI_Irecv": &l.irecv, "MPI_Testsome": &l.testsome,
	} {
		if *address = l.symbol(name); *address == 0 {
			return nil, errors.New("it is not an MPI 3 library")
		}
	}
	text, length := make([]byte, maxText), new(int32)
	purego.SyscallN(getVersion, uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(length)))
	l.version = firstLine(text)
	return l, l.identify(string(text))
}

func (l *library) symbol(name string) uintptr {
	address, _ := purego.Dlsym(l.handle, name)
	return address
}

func (l *library) isOpenMPI() bool {
	return strings.HasPrefix(l.version, "Open MPI") || l.symbol("ompi_mpi_comm_world") != 0
}

// identify asks the library, not its file's name, which interface it has.
func (l *library) identify(version string) error {
	major, minor := new(int32), new(int32)
	if get := l.symbol("MPI_Abi_get_version"); get != 0 {
		purego.SyscallN(get, uintptr(unsafe.Pointer(major)), uintptr(unsafe.Pointer(minor)))
	}
	switch {
	case *major == 1:
		l.abi = standardABI
	case l.symbol("ompi_mpi_comm_world") != 0:
		l.abi = abi{world: l.symbol("ompi_mpi_comm_world"), null: l.symbol("ompi_mpi_comm_null"), byteType: l.symbol("ompi_mpi_byte"),
			errorsReturn: l.symbol("ompi_mpi_errors_return"), funneled: 1, requestSize: 8, fromInteger: "MPI_Comm_f2c"}
	case strings.Contains(version, "MPICH") || strings.Contains(version, "Intel") || l.symbol("MPIR_Dup_fn") != 0:
		l.abi = mpichABI
	default:
		return fmt.Errorf("%s has the interface of neither MPICH, Open MPI nor the MPI 5 standard", l.version)
	}
	return nil
}

// check turns the result of a call into an error.
func (l *library) check(call string, code uintptr) error {
	if int32(code) == 0 {
		return nil
	}
	text, length := make([]byte, maxText), new(int32)
	purego.SyscallN(l.errorString, code, uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(length)))
	return fmt.Errorf("libmpi: %s failed: %s", call, firstLine(text))
}
