package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/crs"
)

func openText(t *testing.T, text string) *input {
	t.Helper()
	in, err := (&app{stdin: strings.NewReader(text)}).open(t.Context(), "-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.close)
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
		p, triangle, err := readPattern(openText(t, market("coordinate "+c.banner, lines)), c.flag)
		if err != nil || triangle != c.want || fullNNZ(p, triangle) != c.nnz {
			t.Errorf("%+v: got %v, %v", c, triangle, err)
		}
	}
}

func TestOnlyASquareMatrixWithValuesIsASystem(t *testing.T) {
	for text, want := range map[string]int{
		market("coordinate pattern general", "1 1 1|1 1"): exitCannotFactor,
		market("coordinate pattern general", "0 0 0"):     exitOK,
		market("coordinate real general", "1 2 0"):        exitCannotFactor,
	} {
		if _, err := readSystem[float64](openText(t, text), 0); exitCode(err) != want {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestRightHandSidesComeInAnyFormOrNameTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"1\n2\n":                                "{2 1 1 [1 2]} 0",
		"1 2\n":                                 "{2 1 1 [1 2]} 0",
		"1\n2\n3\n":                             "3 standard input: the right-hand side has 3 rows (it is 3 x 1), and the matrix has 2",
		"1 2\n3 nan\n":                          "4 standard input: in the right-hand side, entry (2, 2) is not finite",
		market("array real general", "5 1"):     "has 5 rows",
		market("array real general", "2 0"):     "has no columns",
		market("array real general", "2 1|1|2"): "{2 1 1 [1 2]} 0",
		market("coordinate real general", "2 1 1|2 1 7"): "{2 1 1 [0 7]} 0",
	} {
		b, err := readRightHandSides[float64](openText(t, text), 2)
		if got := fmt.Sprintln(b, exitCode(err), err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestPermutationFilesCountFromOne(t *testing.T) {
	load := func(text string) ([]int, error) {
		return new(app).loadPermutation(t.Context(), tempFile(t, "p", text), 3)
	}
	if perm, err := load(market("array integer general", "3 1|3|1|2")); err != nil || !slices.Equal(perm, []int{2, 0, 1}) {
		t.Errorf("got %v, %v", perm, err)
	}
	for text, want := range map[string]string{
		"2 0 1": "indices start at 1", "1 2 2": "entries 2 and 3", "1 2 4": "from 1 to 3", "1 2 nan": "from 1 to 3",
		"1\n2": "has 2 rows", "1 1\n2 2\n3 3": "2 columns",
	} {
		if _, err := load(text); exitCode(err) != exitInvalidFile || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
