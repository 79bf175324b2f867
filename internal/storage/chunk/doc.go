// Package chunk keeps the rows and index entries that have settled, by column, as values in the store. So they have its
// snapshots, its atomic batches and its backups. It serves the server and is not a supported API.
//
//	loose keys   as transactions write them, one by one. One hides a chunk's row; an empty one, a tombstone, only does that
//	Chunk        some thousand keys in order: an entry with their range and a summary of each column, and a value for each column
//	run          chunks whose ranges do not overlap. Runs do, as when readings are added to every series, but no key is in two chunks
//	Directory    the runs of a space
//
// A Store shows both kinds as plain keys and values, so nothing above it can miss a settled row. A Cursor shows which are which.
//
// Settling takes no locks, and so must allow for any commit meanwhile. It removes a loose key only if that is unchanged.
// A deletion leaves a tombstone if a chunk has its key, and also while the space is marked as settling. A commit looks
// for the mark once it has its timestamp, so settling need only wait for the watermark before it reads. A staged
// commit has no timestamp by then, and always leaves tombstones.
//
// New runs need no guard, as they hold only keys that their transaction has locked and found no trace of.
// Whoever changes a run expects its head to be as it was.
package chunk
