package matrixmarket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tacho-solver/tacho/crs"
)

// market returns the text of a file, whose lines are separated by "|".
func market(banner, lines string) string {
	return "%%MatrixMarket matrix " + banner + "\n" + strings.ReplaceAll(lines, "|", "\n") + "\n"
}

// show lists the stored entries, or gives the error.
func show(a *crs.Matrix[complex128], err error) string {
	if err != nil {
		return err.Error()
	}
	rows, cols := a.Dims()
	text := fmt.Appendf(nil, "%dx%d", rows, cols)
	rowStart, columns := a.Pattern().Arrays()
	for i := range rows {
		for _, j := range columns[rowStart[i]:rowStart[i+1]] {
			text = fmt.Appendf(text, " %d%d=%v", i+1, j+1, real(a.At(i, j))+0)
			if y := imag(a.At(i, j)); y != 0 {
				text = fmt.Appendf(text, "%+gi", y)
			}
		}
	}
	return string(text)
}

func shown(text string, options ...Option) string {
	return show(Read[complex128](strings.NewReader(text), options...))
}

var (
	clean      = market("coordinate real symmetric", "% note|2 2 3|1 1 4|2 1 -1|2 2 3")
	cleanShown = "2x2 11=4 12=-1 21=-1 22=3"
)

var validFiles = map[string]string{
	clean: cleanShown,
	market("coordinate real general", "2 3 4|2 3 1|1 1 0|2 3 .5|1 2 7"):         "2x3 11=0 12=7 23=1.5",
	market("coordinate real symmetric", "3 3 3|1 2 5|3 1 6|2 2 1"):              "3x3 12=5 13=6 21=5 22=1 31=6",
	market("coordinate double hermitian", "2 2 2|2 1 1|2 1 2"):                  "2x2 12=3 21=3",
	market("coordinate integer skew-symmetric", "2 2 2|2 1 3|1 1 0"):            "2x2 11=0 12=-3 21=3",
	market("coordinate unsigned-integer general", "1 1 1|1.0 1.000e+00 +3"):     "1x1 11=3",
	market("coordinate complex hermitian", "2 2 2|1 1 1 1e-17|2 1 1 2"):         "2x2 11=1 12=1-2i 21=1+2i",
	market("coordinate complex hermitian", "2 2 3|1 1 0 5e-17|2 1 1 1|2 2 3 0"): "2x2 11=0 12=1-1i 21=1+1i 22=3",
	market("array complex hermitian", "2 2|3 0|1 1|1e-20 -5e-17"):               "2x2 11=3 12=1-1i 21=1+1i 22=1e-20",
	market("coordinate complex symmetric", "2 2 2|1 1 1 1|2 1 1 2"):             "2x2 11=1+1i 12=1+2i 21=1+2i",
	market("coordinate pattern symmetric", "2 2 3|2 1|2 1|2 2"):                 "2x2 12=1 21=1 22=1",
	market("coordinate pattern general", "0 0 0"):                               "0x0",
	market("coordinate real general", "1 3 3|1 1 12.|1 2 1D+03|1 3 1.0-100"):    "1x3 11=12 12=1000 13=1e-100",
	market("coordinate real general", "1 2 2|1 1 -Infinity|1 2 -nan(ind)"):      "1x2 11=-Inf 12=NaN",
	market("array real general", "2 2|1|2|0|4"):                                 "2x2 11=1 12=0 21=2 22=4",
	market("array integer symmetric", "2 2|1|2|3"):                              "2x2 11=1 12=2 21=2 22=3",
	market("array real skew-symmetric", "2 2|5"):                                "2x2 12=-5 21=5",
	market("array complex hermitian", "2 2|1 0|2 3|4 0"):                        "2x2 11=1 12=2-3i 21=2+3i 22=4",
	"%%MatrixMarket vector array real general\n2\n5\n6\n":                       "2x1 11=5 21=6",
	"%%MatrixMarket vector coordinate real general\n3 1\n2 6\n":                 "3x1 21=6",
}

func TestEveryLegalHeaderAndSpellingIsRead(t *testing.T) {
	for text, want := range validFiles {
		if got := shown(text); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThemEqualTheCleanOne(t *testing.T) {
	each := func(old, new string) string { return strings.ReplaceAll(clean, old, new) }
	for name, text := range map[string]string{
		"CRLF":             each("\n", "\r\n"),
		"CR CR LF":         each("\n", "\r\r\n"),
		"bare CR":          each("\n", "\r"),
		"UTF-8 mark":       "\xef\xbb\xbf" + clean,
		"UTF-16":           "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"tabs":             each(" ", "\t"),
		"indented":         "  " + each("\n", " \n\t"),
		"upper case":       strings.ToUpper(clean),
		"one percent":      clean[1:],
		"no final newline": clean[:len(clean)-1],
		"blank lines":      "\n% first\n" + each("\n", "\n\n \n"),
		"any bytes":        each("\n", "\n%\x00\xff\r9 9 9\n"),
		"after an entry":   each("-1", "-1 % why"),
		"long comments":    each("\n", "\n%"+strings.Repeat("x 1", chunkBytes)+"\n"),
		"long blanks":      each(" -1", strings.Repeat(" ", 3*chunkBytes)+"-1"),
		"long number":      each("-1", "-1."+strings.Repeat("0", 2*chunkBytes)),
	} {
		if got := shown(text); got != cleanShown {
			t.Errorf("%s: got %.200s", name, got)
		}
	}
	if got := show(Read[complex128](iotest.OneByteReader(strings.NewReader(clean)))); got != cleanShown {
		t.Errorf("a byte at a time: got %s", got)
	}
}

const general = "coordinate real general"

var invalidFiles = map[string]string{
	"":                              "the file is empty; expected a banner",
	" \n":                           "only blank lines",
	"% note\n":                      "line 1: expected a banner",
	"hello\n":                       `line 1: expected a banner`,
	"1 1 1\n":                       "found plain numbers",
	"MATLAB 5.0 MAT-file":           "a MATLAB .mat file",
	"\x93NUMPY\x01":                 "the NumPy array has a header that is cut off",
	"%%MatrixMarket\n":              "line 1: expected the object",
	"%%MatrixMarket graph a b c\n":  `object is "graph"`,
	"%%MatrixMarkte a array b\n1\n": "line 1: expected a banner",

	market("sparse real general", "1 1 0"):                                        `format is "sparse"`,
	market("coordinate text general", "1 1 0"):                                    `field is "text"`,
	market("coordinate real upper", "1 1 0"):                                      `symmetry is "upper"`,
	market("array pattern general", "1 1"):                                        "for an array",
	market(general, "% note"):                                                     "line 2: the file ends before its size line",
	market(general, "2 2"):                                                        "line 2: expected the size line [rows columns entries]",
	market(general, "2 2 -1"):                                                     `line 2: the number of entries is "-1"`,
	market(general, "99999999999999999999 2 1"):                                   "line 2: the number of rows",
	market("array real symmetric", "2 3"):                                         "must be square",
	market(general, "2 2 2|1 1 1"):                                                "line 3: the file ends after 1 entries; expected 2",
	market(general, "2 2 1000000000000|1 1 1"):                                    "expected 1000000000000",
	market("array real general", "1000000 1000000|1"):                             "expected 1000000000000",
	market(general, "2 2 1|1 1 1||2 2 1"):                                         "line 5: found more entries than the 1",
	market(general, "2 2 1|1 1"):                                                  `line 3: expected 3 fields (row, column, value) with blanks between them, but found "1 1"`,
	market(general, "2 2 1|1 1 1 1 1 1"):                                          "line 3: expected 3 fields",
	market(general, "2 2 1|1 1-5"):                                                "line 3: expected 3 fields",
	market("array real general", "2 1|1 2"):                                       "line 3: expected one value on each line",
	market(general, "2 2 1|1 1 1,5"):                                              `line 3: "1,5" is not a number; expected a point`,
	market(general, "2 2 1|1 1 0x10"):                                             `"0x10" is not a number`,
	market(general, "2 2 1|1 1 -1.#IND"):                                          `"-1.#IND" is not a number`,
	market("coordinate complex hermitian", "2 2 3|1 1 1e30 0|2 1 1 1|2 2 0 1e-9"): "line 5: entry (2, 2) has the imaginary part 1e-09",
	"note\n" + clean:                                                              "line 1: expected a banner",
	market(general, "2 2 1|1 1 1e"):                                               `"1e" is not a number`,
	market(general, "2 2 1|1 1 \x1b[2J"):                                          `"\x1b[2J" is not a number`,
	market(general, "2 2 1|1 1 1e310"):                                            `line 3: "1e310" overflows float64`,
	market(general, "2 2 1|0 1 1"):                                                "line 3: the row index is 0, but indices start at 1",
	market(general, "2 2 1|1 3 1"):                                                `line 3: the column index is "3"; expected a whole number from 1 to 2`,
	market(general, "2 2 1|1.5 1 1"):                                              `the row index is "1.5"`,
	market("coordinate real symmetric", "2 2 2|2 1 1|1 2 1"):                      "both (2, 1) and (1, 2) are stored",
	market("coordinate real skew-symmetric", "2 2 1|1 1 1"):                       "line 3: entry (1, 1) is not zero",
	market("coordinate complex hermitian", "2 2 1|2 2 1 -1"):                      "line 3: entry (2, 2) has the imaginary part -1",
	market("array complex hermitian", "2 2|1 0|1 1|1 0.0001"):                     "entry (2, 2) has the imaginary part",
}

func expectInvalid(t *testing.T, text string, err error, want string) {
	t.Helper()
	if !errors.As(err, new(*ParseError)) || !strings.Contains(err.Error(), want) {
		t.Errorf("%.300q\n got %v\nwant %s", text, err, want)
	}
}

func TestInvalidFilesNameTheLineAndTheCause(t *testing.T) {
	for text, want := range invalidFiles {
		_, err := Read[complex128](strings.NewReader(text))
		expectInvalid(t, text, err, want)
	}
	_, err := Read[float64](strings.NewReader(market("array complex general", "1 1|1 2")))
	expectInvalid(t, "complex into real", err, "the values are complex")
	_, err = Read[float32](strings.NewReader(market("array real general", "1 1|1e39")))
	expectInvalid(t, "1e39 into float32", err, "overflows float32")
}

func TestAHeadersClaimCostsLittleMemory(t *testing.T) {
	for _, size := range []string{"1000000000000 1 1", "2000000000 2000000000 1", "5 5 1000000000"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read[float64](strings.NewReader(market(general, size+"|1 1 1")))
		runtime.ReadMemStats(&after)
		refused := errors.As(err, new(*crs.LimitError)) || errors.As(err, new(*ParseError))
		if bytes := after.TotalAlloc - before.TotalAlloc; !refused || bytes > 8<<20 {
			t.Errorf("%s: %d bytes, %v", size, bytes, err)
		}
	}
}

func TestTriangleOptions(t *testing.T) {
	both := market("coordinate complex hermitian", "2 2 3|1 1 4 0|2 1 1 2|1 2 7 0")
	for _, c := range []struct {
		text          string
		keep, trusted crs.Triangle
		want          string
	}{
		{clean, crs.Upper, 0, "2x2 11=4 12=-1 22=3"},
		{clean, crs.Lower, crs.Upper, "2x2 11=4 21=-1 22=3"},
		{both, 0, crs.Lower, "2x2 11=4 12=1-2i 21=1+2i"},
		{both, crs.Upper, crs.Upper, "2x2 11=4 12=7"},
		{both, crs.Lower, crs.Upper, "2x2 11=4 21=7"},
		{market(general, "2 2 3|1 2 1|2 1 2|2 2 3"), crs.Lower, 0, "2x2 21=2 22=3"},
		{market("array real general", "2 2|1|2|3|4"), crs.Upper, 0, "2x2 11=1 12=3 22=4"},
		{market("coordinate complex hermitian", "2 2 3|1 1 3 0|2 1 1 0|2 2 0 5e-17"), crs.Upper, 0, "2x2 11=3 12=1 22=0"},
		{clean, 9, 0, "matrixmarket: Triangle(9) is neither lower nor upper"},
	} {
		if got := shown(c.text, WithTriangle(c.keep), WithTrustedTriangle(c.trusted)); got != c.want {
			t.Errorf("%q as %v, %v: got %s, want %s", c.text, c.keep, c.trusted, got, c.want)
		}
	}
}

func TestManyChunksGiveTheSameEntriesAndErrorOnAnyThreads(t *testing.T) {
	const n, count = 900, firstEntries + 5000
	rng := rand.New(rand.NewPCG(1, 2))
	is, js, vs := make([]int, count), make([]int, count), make([]float64, count)
	for _, ordered := range []bool{true, false} {
		text := fmt.Appendf(nil, "%s", market(general, fmt.Sprint(n, n, count)))
		for k := range count {
			if is[k], js[k], vs[k] = 2*(k/n), k%n, float64(rng.IntN(100))/10; !ordered {
				is[k], js[k] = rng.IntN(n), rng.IntN(n/3)
			}
			text = fmt.Appendln(text, is[k]+1, js[k]+1, vs[k])
		}
		want, _ := crs.FromTriplets(n, n, is, js, vs)
		for _, threads := range []int{1, 5} {
			got, err := Read[float64](strings.NewReader(string(text)), WithThreads(threads))
			if err != nil || !got.Pattern().Equal(want.Pattern()) || !slices.Equal(got.Values(), want.Values()) {
				t.Fatalf("%d threads give another matrix; %v", threads, err)
			}
		}
		at := len(text) / 3
		text[at], text[2*at] = 'x', 'x'
		_, err := Read[float64](strings.NewReader(string(text)), WithThreads(5))
		expectInvalid(t, "two faults", err, fmt.Sprintf("line %d:", 1+strings.Count(string(text[:at]), "\n")))
	}
}

func TestCancellationAndReadFailuresAreNotFaultsOfTheFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, err := NewReader(strings.NewReader(clean), WithContext(ctx))
	if want := (Header{Format: Coordinate, Field: Real, Symmetry: Symmetric, Rows: 2, Cols: 2, Entries: 3, Comment: " note"}); err != nil || r.Header() != want {
		t.Fatalf("got %+v, %v", r, err)
	}
	cancel()
	if _, err := Decode[float64](r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := Decode[float64](r); err == nil {
		t.Error("a reader was decoded twice")
	}
	broken := errors.New("broken")
	long := market(general, "9 9 900"+strings.Repeat("|1 1 1", 800))
	for _, text := range []string{long, pack(t, ".gz", long)[:30]} {
		if _, err := Read[float64](io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken))); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	}
}

var denseFiles = map[string]string{
	"1\n2\n3":                   "{3 1 1 [1 2 3]}",
	"# b\r\n 1\t2\r\n\n3 4 % c": "{2 2 2 [1 2 3 4]}",
	"1.5,2\n3, 4\n":             "{2 2 2 [1.5 2 3 4]}",
	"1,5\n2,5\n":                `line 1: in "1,5", a comma could`,
	"1,000.5\n-2,345.25\n":      `line 1: in "1,000.5", a comma could`,
	"1,234.5\n2.5,7\n":          "{2 2 2 [1 234.5 2.5 7]}",
	"1.5;2,5\n":                 "is not a number",
	"1 2\n3\n":                  "line 2: expected 2 numbers",

	"load\n1\n2\n": "{2 1 1 [1 2]}",
	"Load case 1,\n,\nFx (%),Fy\n1.5,2\n3,4\n,\n": "{2 2 2 [1.5 2 3 4]}",
	"\"b, in N\"\r\n\"1\"\r\n\"-2\"\r\n":          "{2 1 1 [1 -2]}",
	"\"1\",\"5\"\n":                               "{1 2 2 [1 5]}",
	"sep=;\nb1;b2\n5;2;\n3;4;\n":                  "{2 2 2 [5 2 3 4]}",
	"#RHS\n#####\n1 #first!\n2% second\n":         "{2 1 1 [1 2]}",
	"nan\n1\n":                                    "{2 1 1 [NaN 1]}",
	"1\n#N/A\n3\n":                                `line 2: "#N/A" is a spreadsheet's error, where a number was expected; the plain form`,
	"#DIV/0!\n2\n":                                `line 1: "#DIV/0!" is a spreadsheet's error`,
	"b\n\"#NAME?\"\n":                             `line 2: "#NAME?" is a spreadsheet's error`,
	"1\t#ЗНАЧ!\n2\t#NV\n":                         `line 1: "#ЗНАЧ!" is a spreadsheet's error`,
	"load\nabout 1.5\n2\n":                        `line 2: "about 1.5" is neither a title nor a row`,
	"about 1.5\t2\n3\t4\n":                        `line 1: "about 1.5\t2" is neither a title nor a row`,
	"Load case 1\n1.5\n":                          "{1 1 1 [1.5]}",
	"1.5\t2\n1,234.5\t7\n":                        `line 2: in "1,234.5\t7", a comma could`,
	"NA\n2\n":                                     `line 1: "NA" is neither a title nor a row`,
	"x,1.5\n2,3\n":                                `line 1: "x,1.5" is neither a title nor a row`,
	"1.O\n2\n":                                    `line 1: "1.O" is not a number`,
	"1\ntotal\n":                                  `line 2: "total" is not a number`,
	"1\n1.#INF\n":                                 `line 2: "1.#INF" is not a number`,
	"12.5%\n":                                     "line 1: \"12.5%\" holds a percentage",
	"\"1,5\"\n":                                   `line 1: "1,5" is not a number`,
	"1.5,2\n,\n3,4\n":                             `line 2: the row "," is empty`,
	"\"\"\n3\n":                                   `line 1: the row "\"\"" is empty`,
	",0\n0,1.5\n":                                 `line 1: cell 1 of ",0" is empty`,
	"\"\",\"x\"\n\"1\",0.5\n\"2\",7\n":            "line 1: the first column under this title counts the rows",
	"MatrixMarket matrix coordinate real general\n3 1 1\n1 1 5\n": "line 1: expected a banner",

	strings.Repeat("title\n\n", 8) + "7": "{1 1 1 [7]}",
	strings.Repeat("title\n", 9) + "7":   `at most 8 title lines, but found "title"; the plain form`,

	market("array real general", "2 3|1|2|3|4|5|6"): "{2 3 3 [1 3 5 2 4 6]}",
	market("array real symmetric", "2 2|1|2|3"):     "{2 2 2 [1 2 2 3]}",
	market("array real general", "0 1"):             "{0 1 1 []}",
	market(general, "3 1 1|2 1 5"):                  "{3 1 1 [0 5 0]}",
	market(general, "9000000 9000000 0"):            "a dense 9000000 x 9000000 matrix needs",
}

func TestDenseReadsArraysCoordinatesAndPlainColumns(t *testing.T) {
	for text, want := range denseFiles {
		d, err := ReadDense[float32](strings.NewReader(text))
		if got := fmt.Sprint(d, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
