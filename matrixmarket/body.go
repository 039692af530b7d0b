package matrixmarket

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// maxReaders is past the number of threads that one stream can feed.
const maxReaders = 16

// A body reads the lines after the size line. Each thread takes a chunk of text, parses it, waits for the chunks
// before it to claim their places among the entries, and copies its own there. So entries, line numbers and the first
// error are in the file's order on any number of threads, and only one chunk a thread is ever in memory.
type body[T crs.Scalar] struct {
	r       *Reader
	entries *entries[T]

	reading sync.Mutex
	taken   int // chunks handed out

	claiming sync.Mutex
	turn     sync.Cond
	claimed  int // chunks that have had their turn
	line     int // lines before the next chunk
	count    int // entries before it
	err      error
}

func readBody[T crs.Scalar](r *Reader, e *entries[T]) error {
	b := &body[T]{r: r, entries: e, line: r.text.line}
	b.turn.L = &b.claiming
	threads := min(task.Threads(r.config.threads), maxReaders)
	if r.text.err != nil {
		threads = 1 // the text is all at hand
	}
	task.For(threads, threads, func(_, _ int) { b.work() })
	if !errors.Is(b.err, io.EOF) {
		return b.err
	}
	if b.count < r.header.Entries {
		return invalid(b.line, "the file ends after %d entries; expected %d, as the size line declares", b.count, r.header.Entries)
	}
	return nil
}

func (b *body[T]) work() {
	p := newLineParser[T](b.r)
	var chunk []byte
	var values []T
	for {
		b.reading.Lock()
		number := b.taken
		b.taken++
		err := b.r.config.ctx.Err()
		if err == nil {
			chunk, err = b.r.text.chunk(chunk)
		}
		b.reading.Unlock()

		var keys []int
		var kept []T
		if err == nil {
			if fault := p.parse(chunk, -1); fault == nil {
				values = toValues(values, p.numbers, b.r.header.Field, p.count)
				keys, kept = b.entries.orient(p.keys, values)
			}
		}
		at, ok := b.claim(number, p, chunk, len(kept), err)
		if !ok {
			return
		}
		b.entries.store(at, keys, kept)
	}
}

// claim waits for the chunk's turn, and reserves n entries for it. It reports false once the reading has ended.
func (b *body[T]) claim(number int, p *lineParser, chunk []byte, n int, readErr error) (at int, ok bool) {
	b.claiming.Lock()
	defer b.claiming.Unlock()
	for b.claimed != number {
		b.turn.Wait()
	}
	b.claimed++
	b.turn.Broadcast()
	if b.err != nil {
		return 0, false
	}
	if b.err = readErr; b.err != nil {
		return 0, false
	}
	if room := b.r.header.Entries - b.count; p.failed || p.count > room {
		fault := p.parse(chunk, room)
		fault.Line += b.line
		b.err = fault
		return 0, false
	}
	for _, entry := range p.imaginary {
		b.entries.imaginary = append(b.entries.imaginary, imaginaryEntry{entry.row, b.line + entry.line})
	}
	b.line, b.count = b.line+p.lines, b.count+p.count
	b.r.source.credit(p.count)
	at, b.err = b.entries.reserve(n)
	return at, b.err == nil
}

// lineAt returns the line that starts at text[at], without its newline.
func lineAt(text []byte, at int) []byte { return text[at : at+bytes.IndexByte(text[at:], '\n')] }
