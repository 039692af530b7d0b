package matrixmarket

import (
	"errors"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/crs"
)

func seed(f *testing.F, sets ...map[string]string) {
	for _, set := range sets {
		for text := range set {
			f.Add(text)
		}
	}
}

func requireTyped(t *testing.T, err error) {
	if !errors.As(err, new(*ParseError)) && !errors.As(err, new(*crs.LimitError)) {
		t.Fatalf("untyped error: %v", err)
	}
}

// small skips the inputs that are valid and merely slow.
func small(t *testing.T, text string) {
	if r, err := NewReader(strings.NewReader(text)); err == nil {
		defer r.Close()
		if h := r.Header(); max(h.Rows, h.Cols) > 1000 {
			t.Skip()
		}
	}
}

// readsOrRefuses requires a typed error, or a matrix that survives being written.
func readsOrRefuses(t *testing.T, text string) {
	small(t, text)
	a, err := Read[complex128](strings.NewReader(text))
	if err != nil {
		requireTyped(t, err)
		return
	}
	var out strings.Builder
	if err := Write(&out, a); err != nil || shown(out.String()) != show(a, nil) {
		t.Fatalf("%s reads back as %s; %v", show(a, nil), shown(out.String()), err)
	}
}

func FuzzMatrixMarket(f *testing.F) {
	seed(f, validFiles, invalidFiles)
	f.Add(pack(f, ".gz", archive(f, "a/a.mtx", clean)))
	f.Fuzz(readsOrRefuses)
}

func FuzzHarwellBoeing(f *testing.F) {
	seed(f, boeingFiles)
	f.Fuzz(readsOrRefuses)
}

func FuzzDense(f *testing.F) {
	seed(f, denseFiles)
	f.Fuzz(func(t *testing.T, text string) {
		small(t, text)
		if d, err := ReadDense[float64](strings.NewReader(text)); err != nil {
			requireTyped(t, err)
		} else if err := d.Validate(); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzNumber(f *testing.F) {
	for _, token := range []string{"-.5", "12.", "0.000123456789012345678e-300", "9007199254740993", "1D+03", "1.0-100", "."} {
		f.Add(token)
	}
	f.Fuzz(func(t *testing.T, token string) {
		checkScan(t, token)
		fast, end, ok := powersOfTen().scanFloat([]byte(token+"\n12345678"), 0)
		if slow, err := parseValue([]byte(token), false); ok && end == len(token) && (err != nil || slow != fast) {
			t.Fatalf("%q: the fast path gives %v, the other %v; %v", token, fast, slow, err)
		}
	})
}
