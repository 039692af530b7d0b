package matrixmarket

import (
	"fmt"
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
	boeing(rsa, "(3I2) (3I2) (3E8.1)", rsaStarts+"  .4E+01 -.1E+01  .3E 01"):      cleanShown,
	boeing(rsa, "(3I1) (3I1) (1P,2D7.1)", "134|122|4.0D+00-1.D+00|   30.0"):       cleanShown,
	boeing(rsa, "(3I2) (3I2) (3F4.2)", rsaStarts+" 400-100 3.0"):                  cleanShown,
	boeing(rsa, "(3I2) (3I2) (3(1X,ES7.1))", rsaStarts+"4.0E+0 -1.0E+0 3.0E+0"):   cleanShown,
	boeing("isa 2 2 3 0", "(3i2) (3i2) (3i3)", rsaStarts+"  4 -1  3"):             cleanShown,
	boeing("psa 2 2 3 0", "(3I2) (3I2)", rsaStarts):                               "2x2 11=1 12=1 21=1 22=1",
	boeing("cha 2 2 3 0", "(3I2) (3I2) (4F3.0)", rsaStarts+" 4. 0. 1. 2.| 3. 0."): "2x2 11=4 12=1-2i 21=1+2i 22=3",
	boeing("RRA 1 2 1 0", "(3I2) (3I2) (1E8.1)", " 1 1 2| 1| 1.0-100"):            "1x2 12=1e-100",
	boeing("RZA 2 2 1 0", "(3I2) (3I2) (1F3.0)", " 1 2 2| 2| 5."):                 "2x2 12=-5 21=5",

	// Skipped columns. Only the first line has the 1X that stands before a group.
	boeing(rsa, "(1X,3I1) (1X,2I1) (1X,1P,3E4.1)", " 134| 12| 2| 40.0-10.30.0"): cleanShown,
	boeing(rsa, "(1X,2(I1)) (3(I1,1X)) (2X2F2.0)", " 13|4|1 2 2|  4.-1|  3."):   cleanShown,
	boeing(rsa, "(3I1) (I1,2(1X,I1)) (F2.0,2(1X,F2.1))", "134|1,2,2|4.-1.*30"):  cleanShown,
	// Blank fields.
	boeing(rsa, "(3I2) (3I2) (3F4.0)", rsaStarts+"  4.      3."):                                      "2x2 11=4 12=0 21=0 22=3",
	boeing(rsa, "(3I2) (3I2) (3E7.0)", rsaStarts+"       1.0E+ 1       "):                             "2x2 11=0 12=10 21=10 22=0",
	boeing(rsa, "(3I2) (3I2) (1F4.0)", rsaStarts+"  4.||    |  3."):                                   "2x2 11=4 12=0 21=0 22=3",
	boeing("cha 2 2 3 0", "(3I2) (3I2) (4F3.0)", rsaStarts+" 4.       2.| 3.   "):                     "2x2 11=4 12=0-2i 21=0+2i 22=3",
	fmt.Sprintf("t\n%14d%14d%14d%14s%14d\nPUA 1 1 1\n(2I2) (1I2)\nF 1\n 1 2\n 1\n 9", 3, 1, 1, "", 1): "1x1 11=1",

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
		boeing(rsa, "(3I2) (3I2) (3X)", ""):                                          "line 4: the format",
		boeing(rsa, "(3I2) (3I2) (9999(9999(9999X)),F3.0)", ""):                      "line 4: the format",
		boeing(rsa, formats, " 1 3 4| 1   2"):                                        "line 6: the row index is \"\"",
		boeing(rsa, formats, rsaStarts+"    4.   -1.  "):                             "line 7: expected 3 values in 18 columns",
		boeing(rsa, "(3I2) (3I2) (1F3.0)", rsaStarts+" 4.|   |-1.| 3."):              "line 8: a blank line stands for zeros, but then line 10",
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
