//go:build !linux

package memory

const hasHugePages = false

func advise(_, _ uintptr) {}

func discard(_, _ uintptr) {}

func allowHugePages(bool) bool { return false }
