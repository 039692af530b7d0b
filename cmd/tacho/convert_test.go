package main

import (
	"path/filepath"
	"testing"
)

func TestConvertWritesWhatItsFlagsSay(t *testing.T) {
	symmetric := market("coordinate integer symmetric", "% credit|2 2 3|1 1 4|2 1 1|2 2 3")
	general := market("coordinate integer general", "2 2 2|1 2 1|2 1 2")
	for _, c := range []struct {
		in    string
		flags []string
		want  string
	}{
		{symmetric, nil, symmetric},
		{symmetric, []string{"--triangle", "upper", "--offset", "1"}, market("coordinate integer general", "% credit|2 2 1|1 2 1")},
		{symmetric, []string{"--perm", tempFile(t, "p", "2\n1\n")}, market("coordinate integer symmetric", "% credit|2 2 3|1 1 3|2 1 1|2 2 4")},
		{general, []string{"--symmetrize"}, market("coordinate real symmetric", "2 2 1|2 1 1.5")},
		{general, []string{"--symmetrize", "--triangle", "lower"}, market("coordinate integer symmetric", "2 2 1|2 1 2")},
		{market("coordinate complex general", "2 2 1|1 2 1 2"), []string{"--symmetrize"}, market("coordinate complex hermitian", "2 2 1|2 1 1 -2")},
		{market("array real general", "2 1|1.50|2"), nil, market("array real general", "2 1|1.5|2")},
	} {
		if o := invokeWithStdin(t, c.in, append([]string{"convert", "-", "-"}, c.flags...)...).succeeds(); o.stdout != c.want {
			t.Errorf("%v: got %q, want %q", c.flags, o.stdout, c.want)
		}
	}
}

func TestConvertCompressesInPlaceAndReportsTheSize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.mtx.zst")
	invoke(t, "gen", "poisson2d:3", path).succeeds("9 x 9, 33 entries")
	r := jsonLines[convertResult](invoke(t, "convert", path, path, "--triangle", "lower", "--json").succeeds())[0]
	if r.NNZ != 21 || r.Bytes == 0 {
		t.Errorf("got %+v", r)
	}
	invoke(t, "info", path).succeeds("21 (21 stored)")
}

func TestConvertRefusesWhatItCannotDo(t *testing.T) {
	invoke(t, "convert", "a", "b", "--offset", "1").fails(exitUsage, "needs --triangle")
	invoke(t, "convert", "a", "b.rb.gz").fails(exitUsage, "writes Matrix Market")
	invoke(t, "convert", "gallery:poisson2d:2", filepath.Join(t.TempDir(), "no", "b.mtx")).fails(exitFailure, "b.mtx")
	invokeWithStdin(t, market("coordinate real general", "1 2 0"), "convert", "-", "-", "--symmetrize").fails(exitCannotFactor, "not square")
}
