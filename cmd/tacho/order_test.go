package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type orderLine struct {
	Ordering   string  `json:"ordering"`
	NNZL       int64   `json:"nnz_l"`
	Flops      float64 `json:"flops"`
	TreeHeight int     `json:"tree_height"`
}

func orderLines(t *testing.T, args ...string) []orderLine {
	t.Helper()
	return jsonLines[orderLine](invoke(t, append([]string{"order", "--json"}, args...)...).succeeds())
}

func TestOrderWritesAPermutationThatGivesItsCounts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.mtx")
	made := orderLines(t, "gallery:poisson2d:30", "--ordering", "nd", "-o", path)[0]
	given := orderLines(t, "gallery:poisson2d:30", "--perm", path)[0]
	if made.Ordering != "nd" || given.NNZL != made.NNZL || given.Flops != made.Flops {
		t.Errorf("made %+v, and read back %+v", made, given)
	}
	if text, _ := os.ReadFile(path); !strings.HasPrefix(string(text), "%%MatrixMarket matrix array integer general\n") {
		t.Errorf("the file starts %.60q", text)
	}
}

func TestOrderComparesAllMethods(t *testing.T) {
	lines := orderLines(t, "gallery:poisson2d:30", "--ordering", "all")
	// The natural factor of a k x k grid fills its band, but for a triangle in the first k rows.
	if len(lines) != 4 || lines[3].Ordering != "natural" || lines[3].NNZL != 30*30*30+29 || lines[0].Flops >= lines[2].Flops {
		t.Errorf("got %+v", lines)
	}
	invoke(t, "order", "gallery:poisson2d:30", "--ordering", "all").succeeds("nd", "amd", "rcm", "27,029")
}

func TestOrderShapesTheTree(t *testing.T) {
	cut := orderLines(t, "gallery:poisson2d:32", "--treecut", "7")[0]
	pruned := orderLines(t, "gallery:poisson2d:32", "--treecut", "7", "--prunecut", "2")[0]
	if cut.TreeHeight != 4 || pruned.TreeHeight != 2 || pruned.Flops != cut.Flops {
		t.Errorf("cut %+v, pruned %+v", cut, pruned)
	}
}

func TestOrderTakesAnUnsymmetricPatternAndRefusesMisuse(t *testing.T) {
	file := tempFile(t, "a.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 1\n")
	if got := orderLines(t, file, "--ordering", "natural")[0]; got.NNZL != 6 {
		t.Errorf("got %+v", got)
	}
	invoke(t, "order", file, "--ordering", "best").fails(exitUsage, "best")
	invoke(t, "order", file, "--ordering", "all", "-o", "p.mtx").fails(exitUsage, "one method")
	invoke(t, "order", file, file, "-o", "p.mtx").fails(exitUsage, "one file")
}

func TestTheSeedAndTheLeastBlockReachTheDissection(t *testing.T) {
	dissect := func(flags ...string) orderLine {
		return orderLines(t, append([]string{"gallery:elasticity3d:9", "--ordering", "nd", "--treecut", "4"}, flags...)...)[0]
	}
	plain := dissect()
	if again, seeded := dissect("--seed", "0"), dissect("--seed", "5"); again != plain || seeded == plain {
		t.Errorf("no seed gives %+v, seed 0 %+v, and seed 5 %+v", plain, again, seeded)
	}
	if coarse := dissect("--min-block-size", "500", "--output", filepath.Join(t.TempDir(), "p.mtx")); coarse.TreeHeight >= plain.TreeHeight {
		t.Errorf("large leaves give %+v, and small ones %+v", coarse, plain)
	}
}
