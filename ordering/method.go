package ordering

import (
	"fmt"
	"slices"
	"strings"
)

// A Method is a way to order a matrix.
type Method int

const (
	// Auto weighs [AMD] against [ND] by counts, and spends on the ordering what the factorizations can repay.
	Auto Method = iota
	// ND is multilevel nested dissection. It suits meshes, and large problems in general. It searches longer than
	// the dissection that Auto chooses.
	ND
	// AMD is approximate minimum degree. It suits small, tree-like and very irregular problems.
	AMD
	// RCM is reverse Cuthill-McKee, which narrows the band rather than the factor.
	RCM
	// Natural keeps the rows in their order.
	Natural
	// Given is reported for a permutation passed to [WithPermutation].
	Given
)

func methodNames() []string { return []string{"auto", "nd", "amd", "rcm", "natural", "given"} }

// String returns the method's name: auto, nd, amd, rcm, natural or given.
func (m Method) String() string {
	if m < Auto || m > Given {
		return fmt.Sprintf("Method(%d)", int(m))
	}
	return methodNames()[m]
}

// ParseMethod returns the method named auto, nd, amd, rcm or natural, in any letter case.
func ParseMethod(name string) (Method, error) {
	names := methodNames()[:Given]
	m := slices.Index(names, strings.ToLower(name))
	if m < 0 {
		return Auto, optionErrorf("unknown ordering %q: choose one of %s", name, strings.Join(names, ", "))
	}
	return Method(m), nil
}
