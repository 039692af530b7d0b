package matrixmarket

import (
	"bytes"
	"errors"
	"io"
	"regexp"
)

const (
	// chunkBytes is the text of one task. With its entries it stays in the second-level cache.
	chunkBytes = 256 << 10
	// chunkPadding follows a chunk in its buffer: room for a final newline, and for loads of eight bytes.
	chunkPadding = 32
	// maxLineBytes bounds a line without its comment and its repeated blanks.
	maxLineBytes = 64 << 20
)

// text cuts a stream into chunks of whole lines, each of which ends in '\n'.
// The first line decides how lines end: if in a bare CR, then every CR ends one. Otherwise a CR is a blank.
type text struct {
	in      *source
	err     error  // what follows carry: io.EOF or a failure
	carry   []byte // the start of the line that the last chunk stopped before
	bytes   int    // read so far
	started bool
	bareCR  bool
	unended bool // the last line had no line end

	buffer  []byte // behind pending
	pending []byte // whole lines that next has yet to return
	line    int    // lines that next has returned
}

// chunk returns the next lines, in buffer if that is large enough. At least eight bytes of capacity follow them.
func (t *text) chunk(buffer []byte) ([]byte, error) {
	if size := max(chunkBytes, 2*len(t.carry), len(t.pending)) + chunkPadding; cap(buffer) < size {
		buffer = make([]byte, size)
	}
	if len(t.pending) > 0 {
		buffer, t.pending = append(buffer[:0], t.pending...), nil
		return buffer, nil
	}
	buffer, t.carry = append(buffer[:0], t.carry...), t.carry[:0]
	for {
		buffer = t.fill(buffer)
		if end := bytes.LastIndexByte(buffer, '\n') + 1; end > 0 {
			t.carry = append(t.carry, buffer[end:]...)
			return buffer[:end], nil
		}
		if errors.Is(t.err, io.EOF) && len(buffer) > 0 {
			t.unended = true
			return append(buffer, '\n'), nil
		}
		if t.err != nil {
			return nil, t.err
		}
		if buffer = shorten(buffer); len(buffer) > maxLineBytes {
			t.err = invalid(0, "expected lines of text, but found one of over %d MiB that starts %s", maxLineBytes>>20, quote(buffer))
			return nil, t.err
		} else if 2*len(buffer) > cap(buffer) {
			buffer = append(make([]byte, 0, 2*len(buffer)+chunkPadding), buffer...)
		}
	}
}

func (t *text) fill(buffer []byte) []byte {
	start := len(buffer)
	for room := cap(buffer) - chunkPadding; t.err == nil && len(buffer) < room; {
		var n int
		n, t.err = t.in.Read(buffer[len(buffer):room])
		buffer, t.bytes = buffer[:len(buffer)+n], t.bytes+n
	}
	fresh := buffer[start:]
	if !t.started {
		if at := bytes.IndexAny(fresh, "\r\n"); at >= 0 {
			rest := bytes.TrimLeft(fresh[at:], "\r \t")
			t.started, t.bareCR = true, len(rest) > 0 && rest[0] != '\n'
		}
	}
	if t.bareCR {
		for i, c := range fresh {
			if c == '\r' {
				fresh[i] = '\n'
			}
		}
	}
	t.in.chargeLines(fresh)
	return buffer
}

// shorten drops, in place, the text of the comment and the repeated blanks of an unfinished line.
func shorten(line []byte) []byte {
	kept := line[:0]
	for _, c := range line {
		if isBlank(c) && len(kept) > 0 && isBlank(kept[len(kept)-1]) {
			continue
		}
		if kept = append(kept, c); startsComment(c) {
			break
		}
	}
	return kept
}

// peek returns the whole lines that are at hand, without consuming them.
func (t *text) peek() ([]byte, error) {
	if len(t.pending) == 0 {
		lines, err := t.chunk(t.buffer)
		if err != nil {
			return nil, err
		}
		t.buffer, t.pending = lines, lines
	}
	return t.pending, nil
}

// next returns the next line without its end. It is valid until the next call.
func (t *text) next() ([]byte, error) {
	lines, err := t.peek()
	if err != nil {
		return nil, err
	}
	end := bytes.IndexByte(lines, '\n')
	t.pending = lines[end+1:]
	t.line++
	return bytes.TrimRight(lines[:end], "\r"), nil
}

// windowsNonNumber is the end of 1.#INF or -1.#IND, as Microsoft's C library printed them. It is no comment after a one.
var windowsNonNumber = regexp.MustCompile(`^#(?:IN[FD]|[QS]NAN)`)

func stripComment(line []byte) []byte {
	for i, c := range line {
		if startsComment(c) && (i == 0 || line[i-1] != '.' || !windowsNonNumber.Match(line[i:])) {
			return bytes.TrimSpace(line[:i])
		}
	}
	return bytes.TrimSpace(line)
}

func isBlank(c byte) bool       { return c == ' ' || c == '\t' || c == '\r' }
func isDigit(c byte) bool       { return c-'0' < 10 }
func startsComment(c byte) bool { return c == '%' || c == '#' }
