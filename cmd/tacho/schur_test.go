package main

import (
	"testing"

	"github.com/tacho-solver/tacho/internal/measure/report"
)

func TestSchurReducesAndExpandsInTheOrderOfTheSet(t *testing.T) {
	// The solution is (1, 2, 3, 4).
	cycle, b := tempFile(t, "a.mtx", market("coordinate real symmetric", cycleOfFour)), tempFile(t, "b.txt", "-2\n4\n6\n12\n")
	invoke(t, "schur", cycle, "--rows", "3,1", "-o", "-").printsMatrix(3.5, -0.5, -0.5, 3.5)
	invoke(t, "schur", cycle, "--rows-file", tempFile(t, "set.txt", "3 1\n"), "--rhs", b, "--reduced-rhs", "-").printsMatrix(10, 2)
	invoke(t, "schur", cycle, "--rows", "3 1", "--rhs", b, "--expand", tempFile(t, "x2.txt", "3\n1\n"), "--solution", "-", "--precision", "single").printsMatrix(1, 2, 3, 4)
	invoke(t, "schur", cycle, "--rows", "3,1", "--rhs", b, "--expand", b, "--solution", "-").fails(exitInvalidFile, "is 4 x 1", "call for 2 x 1")
	result := jsonLines[report.Result](invoke(t, "schur", "gallery:poisson3d:8", "--rows", "1-64,500:512", "--repeat", "1", "--json").succeeds())[0]
	if *result.SchurRows != 77 || *result.BackwardError > 1e-15 {
		t.Errorf("%d rows, backward error %g", *result.SchurRows, *result.BackwardError)
	}
}

func TestSchurNamesTheBadEntryOfASet(t *testing.T) {
	const problem = "gallery:poisson2d:3"
	for list, message := range map[string]string{"1-3,2": "entries 1 and 2", "4,0": "indices start at 1", "1,8-99999999999": "entry 2", "3-1": `"3-1"`, ",": "empty"} {
		invoke(t, "schur", problem, "--rows", list).fails(exitUsage, message)
	}
	for text, message := range map[string]string{"5\n1\n5\n": "entries 1 and 3", "1\n10\n": "entry 2", "1.5\n": "whole number", "1 2\n3 4\n": "one column"} {
		invoke(t, "schur", problem, "--rows-file", tempFile(t, "set.txt", text)).fails(exitInvalidFile, message)
	}
	invoke(t, "schur", problem, "--rows", "1", "--reduced-rhs", "-").fails(exitUsage, "need --rhs")
	invoke(t, "schur", problem).fails(exitUsage, "rows")
}
