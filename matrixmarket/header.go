package matrixmarket

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
)

// A Format is the layout of a file's entries.
type Format string

// A Field is the kind of a file's values.
type Field string

// A Symmetry says what a file leaves out.
type Symmetry string

// The formats. Only the first two are Matrix Market's, and only they and [NumPy] can be written.
const (
	Coordinate Format = "coordinate"
	Array      Format = "array"
	// HarwellBoeing includes Rutherford-Boeing.
	HarwellBoeing Format = "harwell-boeing"
	// Columns is plain numbers with no header, so its [Header] gives no size.
	Columns Format = "columns"
	// NumPy is a dense .npy array, and SciPy a sparse .npz matrix.
	NumPy Format = "npy"
	SciPy Format = "npz"
)

// The fields.
const (
	Real    Field = "real"
	Integer Field = "integer"
	Complex Field = "complex"
	Pattern Field = "pattern"
)

// The symmetries. Only a complex file is [Hermitian]: any other that says so is [Symmetric].
const (
	General       Symmetry = "general"
	Symmetric     Symmetry = "symmetric"
	SkewSymmetric Symmetry = "skew-symmetric"
	Hermitian     Symmetry = "hermitian"
)

// A Header is what a file says of itself.
type Header struct {
	Format     Format
	Field      Field
	Symmetry   Symmetry
	Rows, Cols int
	// Entries counts what the file stores: one triangle under a symmetry, and each duplicate.
	Entries int
	// Comment is the first MiB of the comment lines before the size, without their '%', or a Harwell-Boeing title.
	Comment string

	_ struct{}
}

const expectedBanner = `expected a banner such as "%%MatrixMarket matrix coordinate real general", or a Harwell-Boeing header`

// numbers is how many real numbers one value takes.
func (f Field) numbers() int {
	switch f {
	case Pattern:
		return 0
	case Complex:
		return 2
	}
	return 1
}

func (r *Reader) readHeader() error {
	if r.source.numPy {
		return r.readNumPyHeader()
	}
	head, err := r.text.peek()
	if errors.Is(err, io.EOF) {
		return invalid(0, "the file is empty; %s", expectedBanner)
	} else if err != nil {
		return err
	}
	if bytes.HasPrefix(head, []byte("\x89TACHOF")) {
		return invalid(0, "the file is a saved factor, not a matrix; tacho solve takes it as its FILE, uncompressed")
	}
	if description := foreignFormat(head); description != "" {
		return invalid(0, "%s, but found %s", expectedBanner, description)
	}
	if isBoeing(head) {
		err = r.readBoeingHeader()
	} else {
		err = r.readMarketHeader()
	}
	if err != nil {
		return err
	}
	h := &r.header
	if h.Symmetry == Hermitian && h.Field != Complex {
		h.Symmetry = Symmetric
	}
	return checkDimensions(*h)
}

// readMarketHeader reads up to the size line. If plain columns come before any banner, it stops before them.
func (r *Reader) readMarketHeader() error {
	var comment []byte
	var firstComment *ParseError
	for {
		_, err := r.text.peek()
		unread := r.text.pending
		var line []byte
		if err == nil {
			line, err = r.text.next()
		}
		hasBanner := r.header.Format != ""
		if errors.Is(err, io.EOF) && hasBanner {
			return invalid(r.text.line, "the file ends before its size line; expected %s", r.sizeFields())
		} else if errors.Is(err, io.EOF) {
			return cmp.Or(firstComment, invalid(0, "the file has only blank lines; %s", expectedBanner))
		} else if err != nil {
			return err
		}
		text := bytes.TrimSpace(line)
		switch {
		case len(text) == 0:
		case !hasBanner && bannerWords(text) != nil:
			if err := r.parseBanner(text); err != nil {
				return err
			}
		case startsComment(text[0]) && (hasBanner || !errorCell.Match(text)):
			if firstComment == nil {
				firstComment = invalid(r.text.line, "%s, but found %s", expectedBanner, quote(text))
			}
			if !hasBanner && looksLikeBanner(text) {
				return invalid(r.text.line, "%s, but found %s", expectedBanner, quote(text))
			}
			if len(comment)+len(text) <= maxComment {
				comment = append(append(comment, text[1:]...), '\n')
			}
		case hasBanner:
			r.header.Comment = strings.TrimSuffix(string(comment), "\n")
			return r.parseSize(stripComment(text))
		case startsColumns(slices.Concat(unread, r.text.carry)): // the only row may lack its line end
			r.text.pending, r.text.line = unread, r.text.line-1
			r.header = Header{Format: Columns, Field: Real, Symmetry: General}
			return nil
		case r.config.format == Columns:
			return invalid(r.text.line, "expected a banner, or numbers under at most %d title lines, but found %s; %s", maxTitles, quote(text), plainForm)
		default:
			return invalid(r.text.line, "%s, but found %s", expectedBanner, quote(text))
		}
	}
}

// bannerWords returns the words after "%%MatrixMarket" in lower case, or nil if the line is no banner.
func bannerWords(line []byte) []string {
	const keyword = "matrixmarket"
	rest := bytes.TrimLeft(line, "% \t")
	if len(rest) < len(keyword) || !bytes.EqualFold(rest[:len(keyword)], []byte(keyword)) || line[0] != '%' {
		return nil
	}
	return strings.Fields(strings.ToLower(string(stripComment(rest))))[1:]
}

// looksLikeBanner catches a misspelt banner, whose size line must not pass for a row of plain numbers.
func looksLikeBanner(line []byte) bool {
	return bytes.HasPrefix(line, []byte("%%")) &&
		(bytes.Contains(line, []byte(" coordinate ")) || bytes.Contains(line, []byte(" array ")))
}

func startsWithNumber(line []byte) bool {
	if end := bytes.IndexAny(line, " \t,;%#"); end >= 0 {
		line = line[:end]
	}
	return isNumber(line)
}

func (r *Reader) parseBanner(line []byte) error {
	words, h := bannerWords(line), &r.header
	if len(words) != 4 {
		return invalid(r.text.line, "expected the object, format, field and symmetry after %%%%MatrixMarket, "+
			"such as \"matrix coordinate real general\", but found %s", quote([]byte(strings.Join(words, " "))))
	}
	unknown := func(what, word, choices string) error {
		return invalid(r.text.line, "the banner's %s is %s; expected %s", what, quote([]byte(word)), choices)
	}
	if r.vector = words[0] == "vector"; !r.vector && words[0] != "matrix" {
		return unknown("object", words[0], "matrix or vector")
	}
	if h.Format = Format(words[1]); h.Format != Coordinate && h.Format != Array {
		return unknown("format", words[1], "coordinate or array")
	}
	switch h.Field = Field(words[2]); h.Field {
	case Real, Integer, Complex, Pattern:
	case "double":
		h.Field = Real
	case "unsigned-integer":
		h.Field = Integer
	default:
		return unknown("field", words[2], "real, integer, complex or pattern")
	}
	switch h.Symmetry = Symmetry(words[3]); h.Symmetry {
	case General, Symmetric, SkewSymmetric, Hermitian:
	default:
		return unknown("symmetry", words[3], "general, symmetric, skew-symmetric or hermitian")
	}
	if h.Format == Array && h.Field == Pattern {
		return unknown("field", words[2], "real, integer or complex for an array")
	}
	return nil
}

func (r *Reader) sizeFields() []string {
	names := []string{"rows", "columns", "entries"}
	if r.vector {
		names = []string{"rows", "entries"}
	}
	if r.header.Format == Array {
		return names[:len(names)-1]
	}
	return names
}

func (r *Reader) parseSize(line []byte) error {
	h, names, fields := &r.header, r.sizeFields(), bytes.Fields(line)
	if len(fields) != len(names) {
		return invalid(r.text.line, "expected the size line %s, but found %s", names, quote(line))
	}
	h.Cols = 1
	targets := map[string]*int{"rows": &h.Rows, "columns": &h.Cols, "entries": &h.Entries}
	for k, name := range names {
		n, ok := parseWhole(fields[k])
		if !ok || n < 0 {
			return invalid(r.text.line, "the number of %s is %s; expected a whole number from 0 to 2^63-1", name, quote(fields[k]))
		}
		*targets[name] = n
	}
	if h.Format == Array {
		h.Entries = arrayEntries(*h) // it can overflow only for a size that checkDimensions refuses
	}
	return checkSquare(*h, r.text.line)
}

func checkSquare(h Header, line int) error {
	if h.Symmetry != General && h.Rows != h.Cols {
		return invalid(line, "the size is %d x %d, but a %s matrix must be square", h.Rows, h.Cols, h.Symmetry)
	}
	return nil
}

func arrayEntries(h Header) int {
	switch h.Symmetry {
	case General:
		return h.Rows * h.Cols
	case SkewSymmetric:
		return h.Rows * (h.Rows - 1) / 2
	}
	return h.Rows * (h.Rows + 1) / 2
}

// firstArrayRow is the first row that an array file stores of column j.
func (s Symmetry) firstArrayRow(j int) int {
	switch s {
	case General:
		return 0
	case SkewSymmetric:
		return j + 1
	}
	return j
}
