package main

import "testing"

func TestInfoDescribesAMatrix(t *testing.T) {
	text := market("coordinate real symmetric", "4 4 5|1 1 2|3 1 -1|2 2 5|3 3 3|4 4 1")
	invokeWithStdin(t, text, "info", "-").succeeds("4 x 4", "6 (5 stored)", "pattern yes, values yes", "1 to 5", "2 below, 2 above", "yes, if")
	r := jsonLines[infoResult](invokeWithStdin(t, text, "info", "-", "--json").succeeds())[0]
	if r.Rows != 4 || r.Cols != 4 || r.NNZ != 6 || r.Components != 3 || r.Bandwidth != 2 || !r.Chol {
		t.Errorf("got %+v", r)
	}
}

func TestInfoSaysWhyCholWouldRefuse(t *testing.T) {
	lower := market("coordinate real general", "2 2 3|1 1 2|2 1 1|2 2 2")
	for text, want := range map[string]string{
		lower: "pass --triangle lower",
		market("coordinate real general", "1 2 1|1 1 1"):     "not square",
		market("coordinate pattern general", "1 1 1|1 1"):    "no values",
		market("coordinate real general", "1 1 1|1 1 inf"):   "not finite",
		market("coordinate real general", "2 2 1|1 1 1"):     "entry (2, 2) is 0",
		market("array complex symmetric", "2 2|1 0|0 1|1 0"): "complex symmetric",
	} {
		invokeWithStdin(t, text, "info", "-").succeeds("no: ", want)
		invokeWithStdin(t, text, "info", "-", "--json").succeeds(`"chol":false`, want)
	}
	invokeWithStdin(t, lower, "info", "-", "--triangle", "lower").succeeds("yes, if")
}

func TestBothTrianglesUnderASymmetricBannerNeedTheFlag(t *testing.T) {
	text := market("coordinate real symmetric", "2 2 2|2 1 1|1 2 1")
	invokeWithStdin(t, text, "info", "-").fails(exitInvalidFile, "standard input: both (2, 1) and (1, 2)", "--triangle")
	invokeWithStdin(t, text, "info", "-", "--triangle", "upper").succeeds("2 (2 stored)")
}
