package matrixmarket

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/crs"
)

// pack compresses text as the extension says.
func pack(t testing.TB, extension, text string) string {
	var out strings.Builder
	w, err := compressor(&out, extension)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// archive takes names and contents in turn.
func archive(t testing.TB, members ...string) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	for k := 0; k < len(members); k += 2 {
		err := w.WriteHeader(&tar.Header{Name: members[k], Size: int64(len(members[k+1]))})
		if _, failed := io.WriteString(w, members[k+1]); err != nil || failed != nil {
			t.Fatal(err, failed)
		}
	}
	w.Close()
	return out.String()
}

func TestCompressedFilesAreReadAndCutOrDamagedOnesRefused(t *testing.T) {
	for _, extension := range []string{".gz", ".bz2", ".zst"} {
		for _, text := range []string{clean, archive(t, "a/a_b.mtx", "no", "a/._a.mtx", "no", "a/a.mtx", clean, "a/z.txt", "no")} {
			packed := pack(t, extension, text)
			if got := shown(packed); got != cleanShown {
				t.Errorf("%s: got %s", extension, got)
			}
			for _, cut := range []string{packed[:6], packed[:len(packed)/2], packed[:len(packed)-2]} {
				_, err := Read[float64](strings.NewReader(cut))
				expectInvalid(t, cut, err, "is cut off")
			}
			damaged := []byte(packed)
			damaged[len(damaged)-3] ^= 0xff
			_, err := Read[float64](strings.NewReader(string(damaged)))
			expectInvalid(t, string(damaged), err, "is damaged")
		}
	}
}

func TestZerosAfterCompressedDataAreSkippedAndHideNoDamage(t *testing.T) {
	for _, extension := range []string{".gz", ".bz2", ".zst"} {
		packed := pack(t, extension, archive(t, "a/a.mtx", clean))
		for _, n := range []int{0, 1, 2, 3, 4, 9, 10, 11, 10240, 3 * bufferBytes} {
			zeros := strings.Repeat("\x00", n)
			for _, text := range []string{packed + zeros, pack(t, extension, clean[:50]) + pack(t, extension, clean[50:]) + zeros, pack(t, ".gz", packed+zeros) + zeros} {
				if got := shown(text); got != cleanShown {
					t.Errorf("%s and %d zeros: got %s", extension, n, got)
				}
			}
			for _, text := range []string{packed + zeros + "x", packed + "x" + zeros, packed[:len(packed)-5] + zeros, packed[:len(packed)/2] + zeros} {
				_, err := Read[float64](strings.NewReader(text))
				expectInvalid(t, text, err, "data is")
			}
		}
		for cut := 4; cut < len(packed); cut++ {
			_, err := Read[float64](strings.NewReader(packed[:cut]))
			expectInvalid(t, packed[:cut], err, "is cut off")
		}
	}
}

func TestDecodingReleasesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.mtx")
	if err := os.WriteFile(path, []byte(clean), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, decode := range []func(*Reader) error{
		func(r *Reader) error { _, err := Decode[float64](r); return err },
		func(r *Reader) error { _, err := DecodeDense[float64](r); return err },
	} {
		r, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		file := r.file
		if err := decode(r); err != nil || !errors.Is(file.Close(), os.ErrClosed) || r.Close() != nil {
			t.Errorf("the file is still open, or cannot be closed again; %v", err)
		}
	}
}

func TestAnArchiveGivesOnlyTheMatrixThatItIsNamedFor(t *testing.T) {
	flat := pack(t, ".gz", archive(t, "b.mtx", "no", "a.mtx", clean))
	path := filepath.Join(t.TempDir(), "a.tar.gz")
	if err := os.WriteFile(path, []byte(flat), 0o644); err != nil {
		t.Fatal(err)
	}
	if got := show(ReadFile[complex128](path)); got != cleanShown {
		t.Errorf("got %s", got)
	}
	_, err := Read[float64](strings.NewReader(flat))
	expectInvalid(t, "an archive without a name", err, `it holds "b.mtx, a.mtx"`)
}

func TestEndlessExpansionIsRefused(t *testing.T) {
	for _, filler := range []string{"% ", "\n"} {
		// The blank lines are over the allowance only by their number.
		text := clean + strings.Repeat(filler, 4*chunkBytes)
		r, err := NewReader(strings.NewReader(pack(t, ".gz", text)))
		if err != nil {
			t.Fatal(err)
		}
		r.source.allowance.Store(6 * chunkBytes)
		if _, err := Decode[float64](r); !errors.As(err, new(*crs.LimitError)) {
			t.Errorf("%q: got %v", filler, err)
		}
	}
	text := clean
	for range maxLayers + 1 {
		text = pack(t, ".gz", text)
	}
	_, err := Read[float64](strings.NewReader(text))
	expectInvalid(t, "nested gzip", err, "layers of compression")
}
