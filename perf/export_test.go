package perf

var (
	CalibrateUpTo = calibrate
	Shuffled      = shuffled
)
