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
