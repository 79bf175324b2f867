package rollup

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// format is that of the buckets. It must change with what the aggregates save, and with vector.Encode. A summary in another is made again.
const format = 1

// Definition says what a summary holds. Its texts are the same for expressions that have the same values.
type Definition struct {
	Time   schema.ColumnID `json:"time"`
	Filter []string        `json:"filter"`
	Keys   []string        `json:"keys"`
	States []string        `json:"states"`
	// Samples are two of its buckets, half a year apart, by which a query is planned.
	Samples [2]wallclock.Span `json:"samples"`
	Grid    string            `json:"grid"`
}

// Equal reports whether two are the same but for their samples.
func (d *Definition) Equal(other *Definition) bool {
	return d.Time == other.Time && d.Grid == other.Grid && slices.Equal(d.Filter, other.Filter) && slices.Equal(d.Keys, other.Keys) && slices.Equal(d.States, other.States)
}

// Summary is the head of one, as it is stored.
type Summary struct {
	Definition
	Query string `json:"query"` // its database, a dot and its name
	ID    string `json:"id"`    // of its buckets

	// The others are zero until it has been made.
	Format int           `json:"format"`
	Space  codec.SpaceID `json:"space"`
	Layout uint32        `json:"layout"`
	// It has the commits before Position, and those that are Seen.
	Position tso.TSO   `json:"position"`
	Seen     []tso.TSO `json:"seen"`
	Rows     int64     `json:"rows"` // about how many the table had
	// Strays says that the table may have rows with no time, or the zero date, which no bucket has.
	Strays bool `json:"strays"`
}

// Holds reports whether it has been made, of rows that are stored as a table's now are.
func (s *Summary) Holds(def *schema.Table) bool {
	return s.Format == format && s.Space == def.Primary.Space && s.Layout == def.Layout
}

// MadeOf notes that it holds a table's rows.
func (s *Summary) MadeOf(def *schema.Table) {
	s.Format, s.Space, s.Layout = format, def.Primary.Space, def.Layout
}

// The second byte of a key, among those of continuous queries. These reach disk.
const (
	headPrefix   = 's' // then the table and the query
	bucketPrefix = 'b' // then the summary's id and the bucket's end
)

const headRecord = "the summary of a continuous query"

// Key returns that of the summary which a query has of a table.
func Key(table codec.TableID, query string) []byte {
	return append(binary.BigEndian.AppendUint64([]byte{codec.PrefixQueries, headPrefix}, uint64(table)), strings.ToLower(query)...)
}

// Decode returns nil for a head that is missing or cannot be read. The rows are always there to answer.
func Decode(encoded []byte) *Summary {
	s, err := store.DecodeRecord[Summary](headRecord, encoded)
	if err != nil || s.ID == "" {
		return nil
	}
	return &s
}

// Read returns the summary that a query has of a table, or nil.
func Read(ctx context.Context, from store.Reader, table codec.TableID, query string) (*Summary, error) {
	encoded, _, err := from.Get(ctx, Key(table, query))
	return Decode(encoded), err
}

// Each visits those of a table.
func Each(ctx context.Context, from store.Reader, table codec.TableID, visit func(*Summary) error) error {
	return store.Each(ctx, from, store.PrefixSpan(Key(table, "")), func(_, encoded []byte) error {
		if s := Decode(encoded); s != nil {
			return visit(s)
		}
		return nil
	})
}
