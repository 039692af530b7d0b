package matrixmarket

// Zeros after compressed data. bsdtar fills its last block with them when it writes to a pipe or a tape.
//
// A decompressor takes what follows a verified stream for the header of another, and says that this is none. The data is
// whole if that header and all after it are zeros. Every input is lengthened by a header of zeros, so that padding of
// any length, or none, ends in that one way, and a cut does not.

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// maxPadding is far over any tape's block.
const maxPadding = 64 << 20

// A padded stream is what a decompressor gives, up to the padding of its input.
type padded struct {
	decompressor io.Reader
	input        lengthened
	buffered     *bufio.Reader // of input; the decompressors take from it no more than they use
	headerBytes  int64
	noHeader     error
}

// newPadded takes the bytes that a decompressor reads of a header before it can refuse it, and its error then.
func newPadded(in io.Reader, headerBytes int64, noHeader error) *padded {
	p := &padded{input: lengthened{in: in, zeros: headerBytes}, headerBytes: headerBytes, noHeader: noHeader}
	p.buffered = bufio.NewReaderSize(&p.input, bufferBytes)
	return p
}

func (p *padded) Read(data []byte) (int, error) {
	n, err := p.decompressor.Read(data)
	if err != nil {
		err = p.explain(err)
	}
	return n, err
}

// explain returns io.EOF for the error that padding causes.
func (p *padded) explain(err error) error {
	used := p.input.length + p.input.added - int64(p.buffered.Buffered())
	if end := used - p.headerBytes; errors.Is(err, p.noHeader) && end <= p.input.length {
		if _, err := io.CopyN(io.Discard, p.buffered, maxPadding); err != nil && (!errors.Is(err, io.EOF) || p.input.content <= end) {
			return err
		}
	}
	if used > p.input.length {
		return io.ErrUnexpectedEOF
	}
	return err
}

// A lengthened input is followed by zeros.
type lengthened struct {
	in              io.Reader
	zeros, added    int64
	length, content int64 // of in so far, with and without its last zeros
	ended           bool
}

func (l *lengthened) Read(data []byte) (int, error) {
	if l.ended {
		if l.added == l.zeros {
			return 0, io.EOF
		}
		n := min(int64(len(data)), l.zeros-l.added)
		clear(data[:n])
		l.added += n
		return int(n), nil
	}
	n, err := l.in.Read(data)
	if kept := len(bytes.TrimRight(data[:n], "\x00")); kept > 0 {
		l.content = l.length + int64(kept)
	}
	l.length += int64(n)
	if l.ended = errors.Is(err, io.EOF); l.ended {
		err = nil
	}
	return n, err
}
