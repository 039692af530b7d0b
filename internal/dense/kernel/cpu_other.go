//go:build purego || !(amd64 || arm64)

package kernel

func vectorFamilies() []*family { return nil }
