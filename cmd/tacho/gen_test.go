package main

import "testing"

func TestGenWritesTheLowerTriangleByColumns(t *testing.T) {
	want := market("coordinate real symmetric", "% tacho gen gallery:poisson2d:2|4 4 8|1 1 4|2 1 -1|3 1 -1|2 2 4|4 2 -1|3 3 4|4 3 -1|4 4 4")
	if o := invoke(t, "gen", "gallery:poisson2d:2", "-", "--json").succeeds(); o.stdout != want {
		t.Errorf("got %q", o.stdout)
	}
	invoke(t, "gen", "poisson3d:100000", "-").fails(exitOverLimit, "is available")
}
