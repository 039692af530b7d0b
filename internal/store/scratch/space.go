// Package scratch keeps blocks of numbers in a file, and brings them to a pool of memory for a while.
//
// The file has no name, bypasses the page cache, and is reserved before it is written. Each page has a checksum in memory.
// Callers plan which block lies where in the pool, and when.
//
// Reads and writes are tasks of the factorization's graph, which four goroutines run beside the workers. A block is reached
// through its store's list, as in memory, so that path has no further cost. The top's panels are taken in windows that fill 70%
// of the pool. A long batch, as of a band, is cut into parts.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// Page is the unit, in bytes, of the file and of the pool. Direct transfers must keep to it.
const Page = 4096

// Pages returns those that hold so many bytes.
func Pages(bytes int) int { return (bytes + Page - 1) / Page }

// A Space is the file and the pool of one factor. A nil one stands for a factor in memory.
type Space struct {
	// Mutex is held by whoever uses the pool.
	sync.Mutex
	// Stretch is the share by which a method that pivots enlarges its blocks.
	Stretch float64

	dir      string
	file     *os.File
	direct   bool
	sums     []uint32 // of the file's pages
	pool     []byte
	holds    []int32 // for each page of the pool: 1 + the page of the file that it equals, or 0
	failure  atomic.Pointer[error]
	inMemory bool

	fetched, written atomic.Int64
}

// Moved returns the bytes so far.
func (s *Space) Moved() (read, written int64) { return s.fetched.Load(), s.written.Load() }

// Open makes an empty file in a directory, and a pool of so many pages.
func Open(ctx context.Context, dir string, poolPages int) (_ *Space, err error) {
	s := &Space{dir: dir}
	if s.file, s.direct, err = create(dir); err != nil {
		return nil, s.fail("cannot be made", err)
	}
	// Kernels read a little past both ends of a block.
	all := memory.Pool(ctx, (poolPages+3)*Page)
	s.pool = all[Page+int(-uintptr(unsafe.Pointer(&all[0]))%Page):][:poolPages*Page]
	s.holds, s.inMemory = make([]int32, poolPages), isInMemory(s.file)
	return s, nil
}

// Check returns the error of a directory that cannot take a file of so many bytes, and else any warnings.
func Check(dir string, bytes int64) ([]factor.Warning, error) {
	s, err := Open(context.Background(), dir, 0)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if free := freeBytes(s.file); bytes > free {
		return nil, s.lacks(bytes, free)
	}
	var summary factor.Summary
	s.Describe(&summary)
	return summary.Warnings, nil
}

// Close frees the file.
func (s *Space) Close() {
	if s != nil && s.pool != nil {
		_ = s.file.Close() // nothing in it is wanted any more
		s.pool, s.holds, s.sums = nil, nil, nil
	}
}

// PoolPages returns the size of the pool.
func (s *Space) PoolPages() int { return len(s.holds) }

// Describe adds to a factor's summary.
func (s *Space) Describe(summary *factor.Summary) {
	if s == nil {
		return
	}
	if summary.ScratchBytes = int64(len(s.sums)) * Page; s.inMemory {
		summary.Warnings = append(summary.Warnings, factor.Warning{Kind: factor.UnsuitableScratch,
			Message: fmt.Sprintf("the scratch directory %q is itself in memory, so the factor saves none; choose one on a disk", s.dir)})
	}
}

// Err returns the first failure of a transfer since [Space.Forgive]. All later transfers fail with it.
func (s *Space) Err() error {
	if s == nil || s.failure.Load() == nil {
		return nil
	}
	return *s.failure.Load()
}

// Forgive is for the start of a factorization, which writes all of the file anew.
func (s *Space) Forgive() {
	if s != nil {
		s.failure.Store(nil)
	}
}

func (s *Space) fail(what string, cause error) error {
	if e, ok := errors.AsType[*os.PathError](cause); ok {
		cause = e.Err // the file has no name
	}
	var err error = &factor.ScratchError{Dir: s.dir, Err: fmt.Errorf("%s: %w", what, cause)}
	s.failure.CompareAndSwap(nil, &err)
	return s.Err()
}

// Claim returns pages of the pool for the caller to change.
func (s *Space) Claim(at, pages int) []byte {
	clear(s.holds[at : at+pages])
	return s.Memory(at, pages)
}

// Memory returns pages of the pool.
func (s *Space) Memory(at, pages int) []byte { return s.pool[at*Page : (at+pages)*Page] }

// write copies pages of the pool to the file.
func (s *Space) write(first, at, pages int) error {
	if err := s.Err(); err != nil || pages == 0 {
		return err
	}
	for i := range pages {
		s.sums[first+i] = crc32.ChecksumIEEE(s.Memory(at+i, 1))
	}
	err := writeAt(s.file, s.Memory(at, pages), int64(first)*Page)
	if err == nil && !s.direct {
		err = dropCached(s.file, int64(first)*Page, int64(pages)*Page)
	}
	if err != nil {
		return s.fail("cannot be written", err)
	}
	s.written.Add(int64(pages) * Page)
	return nil
}

// read copies pages of the file to the pool, but for those at either end that are there already.
func (s *Space) read(first, at, pages int) error {
	for ; pages > 0 && s.holds[at] == int32(first+1); pages-- {
		first, at = first+1, at+1
	}
	for pages > 0 && s.holds[at+pages-1] == int32(first+pages) {
		pages--
	}
	if err := s.Err(); err != nil || pages == 0 {
		return err
	}
	err := readAt(s.file, s.Claim(at, pages), int64(first)*Page)
	switch {
	case errors.Is(err, io.EOF):
		return s.fail("was cut short", io.ErrUnexpectedEOF)
	case err == nil && !s.direct:
		err = dropCached(s.file, int64(first)*Page, int64(pages)*Page)
	}
	if err != nil {
		return s.fail("cannot be read", err)
	}
	for i := range pages {
		if crc32.ChecksumIEEE(s.Memory(at+i, 1)) != s.sums[first+i] {
			return s.fail("is damaged", fmt.Errorf("the page at byte %d is not what was written", int64(first+i)*Page))
		}
		s.holds[at+i] = int32(first + i + 1)
	}
	s.fetched.Add(int64(pages) * Page)
	return nil
}

// Forget is for one who writes the file anew: no page of the pool then equals what it did.
func (s *Space) Forget() { clear(s.holds) }
