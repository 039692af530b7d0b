//go:build !linux

package cluster

func affinity() string { return "" }
