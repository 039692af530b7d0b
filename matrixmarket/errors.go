package matrixmarket

import (
	"bytes"
	"fmt"
	"strconv"
)

// A ParseError reports input that is not a valid file.
type ParseError struct {
	// File is empty for a stream.
	File string
	// Line counts from 1. It is 0 for a fault that lies in no one line.
	Line int
	// Reason gives the offending text and what was expected.
	Reason string
	// BothTriangles is set for the fault that [WithTrustedTriangle] settles.
	BothTriangles bool
}

func (e *ParseError) Error() string {
	text := e.Reason
	if e.Line > 0 {
		text = fmt.Sprintf("line %d: %s", e.Line, text)
	}
	if e.File != "" {
		text = e.File + ": " + text
	}
	return text
}

func invalid(line int, format string, args ...any) *ParseError {
	return &ParseError{Line: line, Reason: fmt.Sprintf(format, args...)}
}

// quote makes a piece of a file short, and safe to print.
func quote(text []byte) string {
	const most = 60
	if text = bytes.TrimSpace(text); len(text) > most {
		return strconv.Quote(string(text[:most])) + "..."
	}
	return strconv.Quote(string(text))
}
