package report

import (
	"errors"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/perf"
)

// schema1 is results as the first release prints them. Every later one reads them.
const schema1 = `{"schema":1,"matrix":"a.mtx","n":9,"nnz_l":1000,"flops":5,"backward_error":2e-16,"solution_sha256":"aa","peak_rss_bytes":100000000,` +
	`"phases":[{"name":"factor","seconds":1.0,"efficiency":0.8},{"name":"check","seconds":0.0001}]}
{"schema":1,"name":"spmv","size":64,"seconds":0.0002,"efficiency":0.5}
{"schema":1,"m":1000,"n":1000,"k":1000,"gflops":80,"peak_gflops":100}
`

func lines(t *testing.T, text string) []*Line {
	t.Helper()
	l, err := ReadLines("run", strings.NewReader(text))
	check(t, err)
	return l
}

func TestCompareCatchesAnotherDeterminantRankOrSingularity(t *testing.T) {
	for _, c := range [][3]string{
		{`"determinant_sign":-1`, `"determinant_sign":1`, "determinant_sign"},
		{`"determinant_phase":0.3`, `"determinant_phase":-2`, "determinant_phase"},
		{`"determinant_phase":3.14159265`, `"determinant_phase":-3.14159265`, ""},
		{`"rank":9`, `"rank":8`, "rank"},
		{`"warnings":[]`, `"warnings":[{"kind":"singular"}]`, "singular"},
		{`"rank":9`, `"warnings":[{"kind":"singular"}]`, ""}, // the first release has no such key
	} {
		line := func(key string) []*Line { return lines(t, `{"schema":1,"matrix":"a","n":9,`+key+"}") }
		if causes := Compare(line(c[0]), line(c[1]), Usual())[0].Causes; len(causes) != min(len(c[2]), 1) || !strings.Contains(strings.Join(causes, ""), c[2]) {
			t.Errorf("%s for %s gives %q", c[1], c[0], causes)
		}
	}
}

func TestCompareNamesEachRegressionAndPassesNoise(t *testing.T) {
	usual := Tolerances{Time: 0.25, Fill: 0.01, Memory: 0.1}
	bits, efficiency := usual, usual
	bits.SameBits, efficiency.Efficiency = true, true
	for _, c := range []struct {
		from, to string
		t        Tolerances
		want     string
	}{
		{"\n", "\r\n\r\n", bits, ""},
		{`{"schema":1,"matrix"`, "\ufeff{\n\"later\":[],\"schema\":1,\"matrix\"", usual, ""},
		{`"seconds":1.0`, `"seconds":1.2`, usual, ""},
		{`"seconds":1.0`, `"seconds":1.3`, usual, "slower: factor time went from 1.00 s to 1.30 s"},
		{`"seconds":1.0`, `"seconds":3`, efficiency, ""},
		{`0.8`, `0.6`, efficiency, "slower: factor efficiency went from 80% to 60%"},
		{`0.0001`, `0.0009`, usual, ""},
		{`0.0002`, `0.0009`, usual, "slower: time"},
		{`"gflops":80`, `"gflops":40`, usual, "slower: time"},
		{`2e-16`, `9e-15`, usual, ""},
		{`2e-16`, `1e-13`, usual, "worse accuracy"},
		{`"backward_error"`, `"other"`, usual, "backward_error is missing"},
		{`"nnz_l":1000`, `"nnz_l":1011`, usual, "more fill"},
		{`100000000`, `111000000`, usual, "more memory"},
		{`"aa"`, `"bb"`, usual, ""},
		{`"aa"`, `"bb"`, bits, "other bits"},
		{`"check"`, `"other"`, usual, "phase check is missing"},
		{`a.mtx`, `b.mtx`, usual, "missing from the new run"},
		{`"n":9`, `"error":"singular"`, usual, "failed: singular"},
		{`{"schema":1,"m":`, `{"schema":1,"matrix":"b","exit_code":4}{"schema":1,"m":`, usual, "failed: exit 4"},
	} {
		var causes []string
		for _, v := range Compare(lines(t, schema1), lines(t, strings.ReplaceAll(schema1, c.from, c.to)), c.t) {
			causes = append(causes, v.Causes...)
		}
		if len(causes) != min(len(c.want), 1) || !strings.HasPrefix(strings.Join(causes, ""), c.want) {
			t.Errorf("%s for %s gives %q, want %q", c.to, c.from, causes, c.want)
		}
	}
}

func TestTheComponentwiseErrorCountsWhenBothRunsHaveIt(t *testing.T) {
	line := func(value string) []*Line {
		return lines(t, `{"schema":1,"matrix":"a","componentwise_error":`+value+"}")
	}
	for pair, ok := range map[[2]string]bool{
		{"2e-16", "1e-13"}: false, {"2e-16", "9e-15"}: true, {"1e-12", "9e-12"}: true, {"null", "1"}: true, {"1e-16", "null"}: true,
	} {
		if v := Compare(line(pair[0]), line(pair[1]), Tolerances{})[0]; v.OK != ok {
			t.Errorf("%s gives %q", pair, v.Causes)
		}
	}
}

func TestRepeatedLinesMatchInTheirOrder(t *testing.T) {
	line := func(command, fill string) string {
		return `{"schema":1,"matrix":"a","command":"` + command + `","nnz_l":` + fill + "}\n"
	}
	old := lines(t, line("ichol", "1")+line("chol", "2")+line("chol", "3"))
	for _, v := range Compare(old, lines(t, line("chol", "2")+line("chol", "3")+line("ichol", "1")), Tolerances{}) {
		if c := v.Changes[0]; c.Old != c.New || c.Cells()[3] != "1.00 x" {
			t.Errorf("%+v are matched", c)
		}
	}
}

func TestDamagedAndNewerResultsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "no results",
		schema1[:len(schema1)-9]:               "line 3 is damaged",
		schema1 + "tacho: a warning":           "line 4 is damaged",
		`{"n":"many","schema":2}`:              "newer version",
		`{"matrix":"a"}`:                       `no "schema"`,
		`{"schema":1}`:                         "names no matrix",
		`[1]`:                                  "damaged",
		`{"schema":1,"matrix":"a","nnz_l":-1}`: "negative",
		`{"schema":1,"matrix":"a","phases":[null]}`: "a time is missing",
	} {
		_, err := ReadLines("run", strings.NewReader(text))
		if _, ok := errors.AsType[*perf.FormatError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
