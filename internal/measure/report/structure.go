package report

// Tree holds the keys that describe an ordering's trees.
type Tree struct {
	EliminationHeight int `json:"elimination_height"`
	TreeHeight        int `json:"tree_height"`
	// Blocks counts the nodes of the block tree, so the block rows.
	Blocks int `json:"blocks"`
}

// Structure holds the keys that describe a factor as a matrix of blocks.
type Structure struct {
	Supernodes       int     `json:"supernodes"`
	NonemptyBlocks   int     `json:"nonempty_blocks"`
	MinBlockEntries  int64   `json:"min_block_entries"`
	MeanBlockEntries float64 `json:"mean_block_entries"`
	MaxBlockEntries  int64   `json:"max_block_entries"`
	Histogram        []Bin   `json:"histogram,omitempty"`
}

// A Bin counts the non-empty blocks that have From to To entries, inclusive.
type Bin struct {
	From   int64 `json:"from"`
	To     int64 `json:"to"`
	Blocks int   `json:"blocks"`
}

// Incomplete holds the keys of a level-k factor, and of what was solved with it.
type Incomplete struct {
	FillLevel int      `json:"fill_level"`
	Shift     *float64 `json:"shift,omitempty"`
	// Residual is the largest |b - Ax| / |b| of the right-hand sides, in the 2-norm.
	Residual *float64 `json:"residual,omitempty"`
	// Speedups maps a phase to its serial, unblocked time over its own.
	Speedups map[string]float64 `json:"speedups,omitempty"`
	// SerialDifference is the largest difference between the serial solution and the one by blocks.
	SerialDifference *float64 `json:"serial_difference,omitempty"`
}

// Indefinite holds the keys that a factorization with pivoting adds to its inertia.
type Indefinite struct {
	Pairs    int   `json:"two_by_two_pivots"`
	Delays   int   `json:"delays"`
	Replaced int   `json:"replaced_pivots"`
	Stored   int64 `json:"stored_after_pivoting"`
}

// A Rank is the measured or the predicted figures of one rank. Traffic is what it sends in one factorization.
type Rank struct {
	PeakRSSBytes int64  `json:"peak_rss_bytes,omitempty"`
	SentMessages *int64 `json:"sent_messages,omitempty"`
	SentBytes    *int64 `json:"sent_bytes,omitempty"`

	PredictedPeakBytes    int64    `json:"predicted_peak_bytes,omitempty"`
	PredictedSentMessages *int64   `json:"predicted_sent_messages,omitempty"`
	PredictedSentBytes    *int64   `json:"predicted_sent_bytes,omitempty"`
	PredictedWork         *float64 `json:"predicted_work,omitempty"`
}

// Paging is what symbolic predicts of a factor that does not fit under --max-memory, for a run with --scratch.
type Paging struct {
	PredictedScratchBytes int64 `json:"predicted_scratch_bytes"`
	// These are of one factorization, and of one solve.
	PredictedReadBytes    int64 `json:"predicted_scratch_read_bytes"`
	PredictedWrittenBytes int64 `json:"predicted_scratch_written_bytes"`
	PredictedSolveBytes   int64 `json:"predicted_scratch_solve_bytes"`
	LeastMemoryBytes      int64 `json:"least_memory_bytes"`
}
