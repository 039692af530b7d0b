//go:build !linux

package matrixmarket

func adviseHugePages([]byte) {}
