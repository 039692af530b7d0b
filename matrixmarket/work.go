package matrixmarket

import "github.com/tacho-solver/tacho/internal/sys/tally"

// countWork counts the reading of the text, for its expected time.
func (r *Reader) countWork() {
	const entryBytes = 16
	ctx, ways := r.config.ctx, min(maxReaders, 1+r.text.bytes/chunkBytes)
	tally.Add(ctx, "files", 1, 1)
	tally.Add(ctx, "parsed bytes", r.text.bytes, ways)
	tally.Add(ctx, "parsed entries", r.header.Entries, ways)
	tally.Add(ctx, tally.Touched, entryBytes*r.header.Entries, ways)
	if r.source.size > 0 { // the system copies a file's pages, much as it clears new ones
		tally.Add(ctx, tally.Touched, 2*r.text.bytes, 1)
	}
	for _, l := range r.source.layers {
		if l.kind != "tar" {
			tally.Add(ctx, l.kind+" bytes", int(l.expanded), 1)
		}
	}
}
