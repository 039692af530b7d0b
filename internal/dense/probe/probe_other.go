//go:build purego || !(amd64 || arm64)

package probe

var vectorSets []*Set
