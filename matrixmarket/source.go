package matrixmarket

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tacho-solver/tacho/crs"
)

const (
	// maxLayers allows a compressed tar archive that a download compressed again, with a compressed member.
	maxLayers = 4
	// maxWindow is the largest Zstandard window, as in the zstd tool.
	maxWindow = 128 << 20
	// probeBytes reaches the checksum of a small file or of a bzip2 block.
	probeBytes = 4 << 20
	// sniffBytes holds a tar header.
	sniffBytes  = 512
	bufferBytes = 64 << 10
)

// A source is the text inside an input's layers of compression and archiving.
type source struct {
	io.Reader
	ctx       context.Context
	raw       rawReader
	size      int64        // of the input if it is a plain regular file, or else 0
	layers    []*layer     // outermost first
	allowance atomic.Int64 // the bytes that a layer may expand to
	close     func()
	numPy     bool // it is no text, but .npy or .npz
}

// rawReader remembers a failure of the input itself, so that no layer calls it damage.
type rawReader struct {
	ctx context.Context
	in  io.Reader
	err error
}

func (r *rawReader) Read(p []byte) (n int, err error) {
	if err = r.ctx.Err(); err == nil {
		n, err = r.in.Read(p)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// A layer counts what a decompressor gives, and explains its errors.
type layer struct {
	source   *source
	kind     string
	in       io.Reader
	expanded int64
	err      error
}

func (l *layer) Read(p []byte) (n int, err error) {
	if l.err != nil {
		return 0, l.err
	}
	if err := l.source.ctx.Err(); err != nil {
		return 0, err
	}
	n, err = l.in.Read(p)
	l.expanded += int64(n)
	if limit := l.source.allowance.Load(); l.expanded > limit {
		err = &crs.LimitError{What: "the expanded archive", Needed: l.expanded, Available: limit, Unit: "bytes or more"}
	}
	l.err = l.source.damage(l.kind, err)
	return n, l.err
}

func (s *source) damage(kind string, err error) error {
	var parse *ParseError
	var limit *crs.LimitError
	switch {
	case err == nil || errors.Is(err, io.EOF) || errors.As(err, &parse) || errors.As(err, &limit):
		return err
	case s.raw.err != nil:
		return s.raw.err
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	case errors.Is(err, io.ErrUnexpectedEOF):
		return invalid(0, "the %s data is cut off; expected more, so fetch or copy the file again", kind)
	}
	return invalid(0, "the %s data is damaged (%v)", kind, err)
}

func openSource(ctx context.Context, in io.Reader, name string) (*source, error) {
	s := &source{ctx: ctx, raw: rawReader{ctx: ctx, in: in}, close: func() {}}
	s.Reader = &s.raw
	s.allowance.Store(freeExpansion)
	for {
		buffered := bufio.NewReaderSize(s.Reader, bufferBytes)
		s.Reader = buffered
		head, err := buffered.Peek(sniffBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return s, err
		}
		kind, inner, err := s.unwrap(head, name)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return s, s.damage(kind, err)
		}
		if inner == nil {
			s.numPy = bytes.HasPrefix(head, []byte(npyMagic)) || bytes.HasPrefix(head, []byte(zipMagic))
			s.decodeText(head)
			break
		}
		if len(s.layers) == maxLayers {
			return s, invalid(0, "found more than %d layers of compression; unpack the file first", maxLayers)
		}
		l := &layer{source: s, kind: kind, in: inner}
		s.Reader, s.layers = l, append(s.layers, l)
	}
	if file, ok := in.(fs.File); ok && len(s.layers) == 0 {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			s.size = info.Size()
		}
	}
	return s, nil
}

// unwrap opens the layer that starts with head, or returns no reader if there is none.
func (s *source) unwrap(head []byte, name string) (kind string, inner io.Reader, err error) {
	switch h := string(head); {
	case strings.HasPrefix(h, "\x1f\x8b"):
		p := newPadded(s.Reader, 10, gzip.ErrHeader)
		if p.decompressor, err = gzip.NewReader(p.buffered); err != nil {
			err = p.explain(err)
		}
		return "gzip", p, err
	case len(h) > 3 && h[:3] == "BZh" && '1' <= h[3] && h[3] <= '9':
		p := newPadded(s.Reader, 2, bzip2.StructuralError("bad magic value in continuation file"))
		p.decompressor = bzip2.NewReader(p.buffered)
		return "bzip2", p, nil
	case strings.HasPrefix(h, "\x28\xb5\x2f\xfd"), len(h) > 3 && h[0]&0xf0 == 0x50 && h[1:4] == "\x2a\x4d\x18":
		p := newPadded(s.Reader, 4, zstd.ErrMagicMismatch)
		decoder, err := zstd.NewReader(p.buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err == nil {
			closeOuter := s.close
			s.close = func() { decoder.Close(); closeOuter() }
		}
		p.decompressor = decoder
		return "Zstandard", p, err
	case len(h) == sniffBytes && (h[257:263] == "ustar\x00" || h[257:265] == "ustar  \x00"):
		inner, err = s.findMember(name)
		return "tar", inner, err
	}
	return "", nil, nil
}

// decodeText honours a byte-order mark. Other text is left as bytes, since only ASCII means anything in it.
func (s *source) decodeText(head []byte) {
	if len(head) > 0 && head[0] >= 0xef {
		s.Reader = transform.NewReader(s.Reader, unicode.BOMOverride(transform.Nop))
	}
}

// findMember returns the matrix that a tar archive is named for. The SuiteSparse collection stores it as NAME/NAME.mtx
// or NAME/NAME.rb, beside right-hand sides and coordinates, so the folder names it even when the archive was renamed.
func (s *source) findMember(archiveName string) (io.Reader, error) {
	archive := tar.NewReader(s.Reader)
	var others []string
	var skipped int64
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil, invalid(0, "expected the archive to hold NAME/NAME.mtx, NAME/NAME.rb or a matrix of its own name, "+
				"but it holds %s; unpack the one that you mean", quote([]byte(strings.Join(others, ", "))))
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, err
		}
		if member.Typeflag == tar.TypeReg {
			stem, ok := matrixStem(path.Base(member.Name))
			if ok && (stem == path.Base(path.Dir(member.Name)) || stem == archiveStem(archiveName)) {
				return archive, nil
			}
			if len(others) < 10 {
				others = append(others, member.Name)
			}
		}
		size := min(max(member.Size, 0), maxSkipped+1)
		if skipped += size; skipped > maxSkipped {
			return nil, &crs.LimitError{What: "the rest of the archive", Needed: skipped, Available: maxSkipped, Unit: "bytes or more"}
		}
		s.allowance.Add(size)
	}
}

func matrixStem(name string) (stem string, ok bool) {
	name = strings.TrimSuffix(name, ".gz")
	extension := path.Ext(name)
	known := []string{".mtx", ".mm", ".rb", ".hb", ".rsa", ".rua", ".rra", ".rza", ".psa", ".pua", ".csa", ".cha", ".cua"}
	return strings.TrimSuffix(name, extension), slices.Contains(known, strings.ToLower(extension))
}

func archiveStem(name string) string {
	name = filepath.Base(name)
	for _, suffix := range []string{".gz", ".bz2", ".zst", ".tgz", ".tar", ".mtx"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// credit lets the input expand further, now that it has given more entries.
func (s *source) credit(entries int) { s.allowance.Add(int64(entries) * expansionPerEntry) }

// chargeLines counts the lines of fresh text against the expansion, since empty ones are slow for their size.
func (s *source) chargeLines(text []byte) {
	if len(s.layers) > 0 {
		s.allowance.Add(-lineCost * int64(bytes.Count(text, []byte("\n"))))
	}
}

// drain reads every layer to its end, where its checksum is.
func (s *source) drain() error {
	for _, l := range slices.Backward(s.layers) {
		if _, err := io.Copy(io.Discard, l); err != nil {
			return err
		}
		if l.kind == "tar" {
			s.allowance.Add(maxSkipped)
		}
	}
	return nil
}

// probe looks a short way ahead for damage.
func (s *source) probe() error {
	if len(s.layers) == 0 {
		return nil
	}
	_, err := io.CopyN(io.Discard, s.layers[0], probeBytes)
	return err
}

// foreignFormat names a file that is not text, and the way out.
func foreignFormat(head []byte) string {
	for _, f := range []struct{ magic, description string }{
		{"MATLAB 5.0 MAT", "a MATLAB .mat file; export the matrix with mmwrite"},
		{"MATLAB 7.3 MAT", "a MATLAB .mat file; export the matrix with mmwrite"},
		{"\x89HDF", "an HDF5 file; export the matrix as Matrix Market"},
		{"\xfd7zXZ", "xz data; unpack it with xz -d"},
	} {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return f.description
		}
	}
	return ""
}
