package matrixmarket

import (
	"strings"
	"testing"
)

func boeing(kind, formats, body string) string {
	return strings.ReplaceAll("% A title   KEY|  3 1 1 1|"+kind+"|"+formats+"|"+body+"|", "|", "\n")
}

const (
	rsa       = "RSA  2  2  3  0"
	rsaStarts = " 1 3 4| 1 2 2|"
)

var boeingFiles = map[string]string{
	boeing(rsa, "(3I2) (3I2) (3E8.1)", rsaStarts+"  .4E+01 -.1E+01  .3E 01"):          cleanShown,
	boeing(rsa, "(3I1) (3I1) (1P,2D7.1)", "134|122|4.0D+00-1.D+00|   30.0"):           cleanShown,
	boeing(rsa, "(3I2) (3I2) (3F4.2)", rsaStarts+" 400-100 3.0"):                      cleanShown,
	boeing(rsa, "(3I2) (3I2) (3(1X,ES7.1))", rsaStarts+"4.0E+0 -1.0E+0 3.0E+0"):       cleanShown,
	boeing("isa 2 2 3 0", "(3i2) (3i2) (3i3)", rsaStarts+"  4 -1  3"):                 cleanShown,
	boeing("psa 2 2 3 0", "(3I2) (3I2)", rsaStarts):                                   "2x2 11=1 12=1 21=1 22=1",
	boeing("cha 2 2 3 0", "(3I2) (3I2) (4F3.0)", rsaStarts+" 4. 0. 1. 2.| 3. 0."):     "2x2 11=4 12=1-2i 21=1+2i 22=3",
	boeing("RRA 1 2 1 0", "(3I2) (3I2) (1E8.1)", " 1 1 2| 1| 1.0-100"):                "1x2 12=1e-100",
	boeing("RZA 2 2 1 0", "(3I2) (3I2) (1F3.0)", " 1 2 2| 2| 5."):                     "2x2 12=-5 21=5",
	"t\n 4 1 1 1 1\nRUA 1 1 1 0\n(2I2) (1I2) (1F3.0) (1F3.0)\nF 1\n 1 2\n 1\n 7.\n 9": "1x1 11=7",
}

func TestHarwellBoeingFollowsFortranFormats(t *testing.T) {
	for text, want := range boeingFiles {
		for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := shown(text); got != want {
				t.Errorf("%q\n got %s\nwant %s", text, got, want)
			}
		}
	}
}

func TestInvalidHarwellBoeingNamesTheLine(t *testing.T) {
	const formats = "(3I2) (3I2) (3F6.0)"
	for text, want := range map[string]string{
		boeing("RSE 2 2 3 9", formats, ""):                                           "line 3: the type \"rse\" is a list of finite elements",
		boeing("RSA 2 2", formats, ""):                                               "line 3: expected the type and",
		boeing("RSA 2 3 1", formats, ""):                                             "must be square",
		boeing(rsa, "(3I2) (3I2)", ""):                                               "line 4: expected 3 Fortran formats",
		boeing(rsa, "(3I2) (3I2) (3A8)", ""):                                         "line 4: the format \"(3A8)\"",
		boeing(rsa, formats, " 0 2 3"):                                               "line 5: column start 1",
		boeing(rsa, formats, " 1 3 3"):                                               "line 5: column start 3",
		boeing(rsa, formats, " 1 3 4| 1 3 2"):                                        "line 6: the row index is \"3\"",
		boeing(rsa, formats, " 1 3 4| 1 2"):                                          "line 6: expected 3 row indices",
		boeing(rsa, formats, rsaStarts):                                              "the file ends within the values",
		boeing(rsa, formats, rsaStarts+"    4. *****    3."):                         "line 7: \"*****\" is not a number",
		strings.TrimSuffix(boeing(rsa, formats, rsaStarts+" 4.000 1.000 3.1"), "\n"): "line 7: expected 3 values",
	} {
		_, err := Read[float64](strings.NewReader(text))
		expectInvalid(t, text, err, want)
	}
}
