//go:build !linux

package ranks

func affinity() string { return "" }
