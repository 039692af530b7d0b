//go:build (linux || darwin) && !android && !ios && (amd64 || arm64)

package mpi

import (
	"cmp"
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/tacho-solver/tacho/internal/sys/message"
)

// maxPiece keeps a count within an int of C. Longer messages go in pieces.
const maxPiece = 1 << 30

// startedMark is a variable of the environment that remembers a start, since an unloaded library does not.
const startedMark = "TACHO_MPI_STARTED_IN"

type world struct {
	*library
	rank, size int32
	piece      int
	yield      uintptr
	err        error

	requests  []byte      // the library's array of handles
	transfers []*transfer // of each request
	indices   []int32
	count     int32
	idle      []*transfer
	// The arguments of a poll point into the heap, which does not move. A new list for each would be garbage, and a rank that
	// waits would grow by it.
	polling [5]uintptr
}

// A transfer keeps its buffer pinned until all of its pieces have ended.
type transfer struct {
	id     int32
	pieces int
	pinner runtime.Pinner
}

// Run initializes MPI, calls body on a locked thread, and finalizes MPI, which cannot start again in this process.
// If body fails, other ranks may still wait for this one. MPI is then left as it is, so that the launcher ends the job
// when the process exits.
func Run(body func(World) error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	w, err := start()
	if err != nil {
		return err
	}
	if err := body(w); err != nil {
		w.abandon()
		return err
	}
	return w.finish()
}

// finish also unloads MPICH, and MVAPICH. They leave their launcher in an atexit handler, which Go's exit would skip and
// unloading runs. Without that, mpiexec takes the first rank that exits for a crash, and can lose the exit code.
func (w *world) finish() error {
	code, _, _ := purego.SyscallN(w.finalize)
	if err := w.check("MPI_Finalize", code); err != nil || !strings.Contains(w.version, "PICH") { //nolint:misspell // MPICH and MVAPICH
		return err
	}
	return purego.Dlclose(w.handle)
}

func start() (*world, error) {
	if err := setDefaults(); err != nil {
		return nil, err
	}
	defer saveSignals()()
	l, err := find()
	if err != nil {
		return nil, err
	}
	w, answer, pid := &world{library: l, piece: maxPiece, yield: libc("sched_yield")}, new(int32), strconv.Itoa(os.Getpid())
	if purego.SyscallN(l.initialized, uintptr(unsafe.Pointer(answer))); *answer != 0 || os.Getenv(startedMark) == pid {
		return nil, startErrorf("libmpi has been initialized before, and can be only once in a process")
	}
	// Another library would abort, with a message of its own.
	if os.Getenv("OMPI_COMM_WORLD_SIZE") != "" && !l.isOpenMPI() {
		return nil, startErrorf("libmpi does not match the launcher: that is Open MPI's, but the library is %s; %s", w.Library(), mismatchAdvice)
	}
	if err := os.Setenv(startedMark, pid); err != nil {
		return nil, err
	}
	code, _, _ := purego.SyscallN(l.initThread, 0, 0, l.funneled, uintptr(unsafe.Pointer(answer)))
	if int32(code) != 0 {
		return nil, startErrorf("libmpi: MPI_Init_thread of %s failed with code %d", l.path, int32(code))
	}
	// The levels ascend in every interface. Under the lowest, the library may assume that the process has one thread.
	if *answer < int32(l.funneled) {
		return nil, cmp.Or(startErrorf("libmpi grants only MPI_THREAD_SINGLE, and a Go program needs MPI_THREAD_FUNNELED: "+
			"%s was built or set up without threads; set TACHO_MPI_LIB to one that has them", w.Library()), w.finish())
	}
	if err := w.enter(); err != nil {
		return nil, err
	}
	if err := checkLaunch(w.Size(), w.Library()); err != nil {
		return nil, cmp.Or(err, w.finish())
	}
	return w, nil
}

// enter has errors on the world's communicator returned, and finds this process's place in it.
func (w *world) enter() error {
	handler, _, _ := purego.SyscallN(w.setErrhandler, w.world, w.errorsReturn)
	rank, _, _ := purego.SyscallN(w.commRank, w.world, uintptr(unsafe.Pointer(&w.rank)))
	size, _, _ := purego.SyscallN(w.commSize, w.world, uintptr(unsafe.Pointer(&w.size)))
	return errors.Join(w.check("MPI_Comm_set_errhandler", handler), w.check("MPI_Comm_rank", rank), w.check("MPI_Comm_size", size))
}

// abandon keeps the unfinished transfers for ever, since the library still holds their addresses.
func (w *world) abandon() {
	if len(w.transfers) > 0 {
		purego.NewCallback(func() { runtime.KeepAlive(w) })
	}
}

func (w *world) Rank() int       { return int(w.rank) }
func (w *world) Size() int       { return int(w.size) }
func (w *world) Library() string { return w.version + " (" + w.path + ")" }
func (w *world) Yield()          { purego.SyscallN(w.yield) }

func (w *world) CUDAAware() bool {
	query := w.symbol("MPIX_Query_cuda_support")
	if query == 0 {
		return false
	}
	aware, _, _ := purego.SyscallN(query)
	return int32(aware) == 1
}

func (w *world) Start(m message.Transfer, id int32) {
	if len(w.idle) == 0 {
		w.idle = append(w.idle, new(transfer))
	}
	t := w.idle[len(w.idle)-1]
	w.idle, t.id = w.idle[:len(w.idle)-1], id
	t.pinner.Pin(unsafe.SliceData(m.Data))
	call, name, tag := w.irecv, "MPI_Irecv", uintptr(0)
	if m.Send {
		call, name = w.isend, "MPI_Isend"
	}
	if m.Alarm {
		tag = 1
	}
	for piece := range slices.Chunk(m.Data, w.piece) {
		at := len(w.requests)
		w.requests, w.transfers, w.indices = append(w.requests, make([]byte, w.requestSize)...), append(w.transfers, t), append(w.indices, 0)
		if t.pieces++; w.err == nil {
			code, _, _ := purego.SyscallN(call, uintptr(unsafe.Pointer(unsafe.SliceData(piece))), uintptr(len(piece)), w.byteType,
				uintptr(m.Peer), tag, w.world, uintptr(unsafe.Pointer(&w.requests[at])))
			w.err = w.check(name, code)
		}
	}
}

func (w *world) Poll(ended []int32) ([]int32, error) {
	if len(w.transfers) == 0 || w.err != nil {
		return ended, w.err
	}
	w.polling = [...]uintptr{uintptr(len(w.transfers)), uintptr(unsafe.Pointer(&w.requests[0])),
		uintptr(unsafe.Pointer(&w.count)), uintptr(unsafe.Pointer(&w.indices[0])), w.statusesIgnore}
	code, _, _ := purego.SyscallN(w.testsome, w.polling[:]...)
	if w.err = w.check("MPI_Testsome", code); w.err != nil || w.count <= 0 {
		return ended, w.err
	}
	// From the back, so that the last request, which fills each gap, is one that goes on.
	done := w.indices[:w.count]
	slices.Sort(done)
	for _, i := range slices.Backward(done) {
		t, last := w.transfers[i], len(w.transfers)-1
		if t.pieces--; t.pieces == 0 {
			t.pinner.Unpin()
			ended, w.idle = append(ended, t.id), append(w.idle, t)
		}
		copy(w.requests[int(i)*w.requestSize:], w.requests[last*w.requestSize:])
		w.transfers[i] = w.transfers[last]
		w.requests, w.transfers, w.indices = w.requests[:last*w.requestSize], w.transfers[:last], w.indices[:last]
	}
	return ended, nil
}
