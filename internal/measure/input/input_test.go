package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/matrixmarket"
)

func market(banner, lines string) string {
	return "%%MatrixMarket matrix " + banner + "\n" + strings.ReplaceAll(lines, "|", "\n") + "\n"
}

// kind names the class of an error, which decides the command's exit code.
func kind(err error) string {
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, ErrNoValues):
		return "no values"
	case errors.As(err, new(*crs.NotSquareError)):
		return "not square"
	case errors.As(err, new(*crs.NotFiniteError)):
		return "not finite"
	case errors.As(err, new(*matrixmarket.ParseError)):
		return "invalid"
	}
	return "other"
}

func openText(t *testing.T, text string) *File {
	t.Helper()
	in, err := Opener{Stdin: strings.NewReader(text)}.Open(t.Context(), "-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.Close)
	return in
}

func TestASystemHoldsOneTriangleOnlyWhenThatDefinesIt(t *testing.T) {
	for _, c := range []struct {
		banner     string
		flag, want crs.Triangle
		nnz        int
	}{
		{"real symmetric", 0, crs.Upper, 3},
		{"real symmetric", crs.Lower, crs.Upper, 3},
		{"real general", 0, 0, 2},
		{"real general", crs.Lower, crs.Lower, 3},
		{"real general", crs.Upper, crs.Upper, 1},
		{"complex hermitian", 0, crs.Upper, 3},
		{"complex symmetric", 0, 0, 3},
	} {
		lines := "2 2 2|1 1 4|2 1 1"
		if strings.HasPrefix(c.banner, "complex") {
			lines = "2 2 2|1 1 4 0|2 1 1 1"
		}
		p, triangle, err := Pattern(openText(t, market("coordinate "+c.banner, lines)), c.flag)
		if err != nil || triangle != c.want || FullNNZ(p, triangle) != c.nnz {
			t.Errorf("%+v: got %v, %v", c, triangle, err)
		}
	}
}

func TestOnlyASquareMatrixWithValuesIsASystem(t *testing.T) {
	for text, want := range map[string]string{
		market("coordinate pattern general", "1 1 1|1 1"): "no values",
		market("coordinate pattern general", "0 0 0"):     "ok",
		market("coordinate real general", "1 2 0"):        "not square",
	} {
		if _, _, err := System[float64](openText(t, text), 0, false); kind(err) != want {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestRightHandSidesComeInAnyFormOrNameTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"1\n2\n":                                "{2 1 1 [1 2]} ok",
		"1 2\n":                                 "{2 1 1 [1 2]} ok",
		"1\n2\n3\n":                             "invalid standard input: the right-hand side has 3 rows (it is 3 x 1), and the matrix has 2",
		"1 2\n3 nan\n":                          "not finite standard input: in the right-hand side, entry (2, 2) is not finite",
		market("array real general", "5 1"):     "has 5 rows",
		market("array real general", "2 0"):     "has no columns",
		market("array real general", "2 1|1|2"): "{2 1 1 [1 2]} ok",
		market("coordinate real general", "2 1 1|2 1 7"): "{2 1 1 [0 7]} ok",
	} {
		b, err := RightHandSides[float64](openText(t, text), 2)
		if got := fmt.Sprintln(b, kind(err), err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestPermutationFilesCountFromOne(t *testing.T) {
	load := func(text string) ([]int, error) {
		return Opener{Stdin: strings.NewReader(text)}.Permutation(t.Context(), "-", 3)
	}
	if perm, err := load(market("array integer general", "3 1|3|1|2")); err != nil || !slices.Equal(perm, []int{2, 0, 1}) {
		t.Errorf("got %v, %v", perm, err)
	}
	for text, want := range map[string]string{
		"2 0 1": "indices start at 1", "1 2 2": "entries 2 and 3", "1 2 4": "from 1 to 3", "1 2 nan": "from 1 to 3",
		"1\n2": "has 2 rows", "1 1\n2 2\n3 3": "2 columns",
	} {
		if _, err := load(text); kind(err) != "invalid" || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
