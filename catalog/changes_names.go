package catalog

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// succession is stored for each name that a table has given up. A history belongs to a table and is
// asked for by name, so without it a consumer would go on from one table's changes with another's.
type succession struct {
	holder codec.TableID // that has the name, or had it last
	taken  tso.TSO       // when that took it from another; zero if it did not
}

func successionKey(name schema.Key) []byte { return codec.MetaKey("name/" + string(name)) }

func decodeSuccession(encoded []byte) (s succession, _ error) {
	switch len(encoded) {
	case 0:
	case 16:
		s = succession{codec.TableID(binary.BigEndian.Uint64(encoded)), tso.TSO(binary.BigEndian.Uint64(encoded[8:]))}
	default:
		return s, fmt.Errorf("%w: %x does not say which table had a name", codec.ErrCorrupt, encoded)
	}
	return s, nil
}

// noteSuccessions stores what the statement has done to the names of tables since before.
func (a *Access) noteSuccessions(ctx context.Context, before *schema.Schema) error {
	noted := map[schema.Key]bool{}
	for _, change := range a.draft.changes {
		was, is := before.TableAt(change.Key), a.schema.TableAt(change.Key)
		if was == is || noted[change.Key] {
			continue
		}
		noted[change.Key] = true
		key := successionKey(change.Key)
		encoded, _, err := a.Statement.Current(ctx, key)
		if err != nil {
			return err
		}
		last, err := decodeSuccession(encoded)
		switch {
		case err != nil:
		case is != 0 && (was != 0 || last.holder != 0 && last.holder != is):
			err = a.Statement.PutStamped(key, binary.BigEndian.AppendUint64(nil, uint64(is)))
		case is == 0 && last.holder != was:
			err = a.Statement.Put(key, binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(was)), 0))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkSuccession refuses a window that reaches back to when the table's name was another's.
// One from the very beginning is let through, as its reader has nothing of the other table.
func (a *Access) checkSuccession(ctx context.Context, w *window, r changeRequest) error {
	encoded, _, err := w.snapshot.Get(ctx, successionKey(schema.KeyFor(w.history)))
	if err != nil {
		return a.Fail(err)
	}
	s, err := decodeSuccession(encoded)
	fromBeginning := r.start == nil || *r.start == 0
	if err != nil || s.taken == 0 || s.holder != w.history.ID || w.end > s.taken && (fromBeginning || w.start > s.taken) {
		return err
	}
	return sqlerr.New(sqlerr.WrongArguments, "Another table took the name %s at %s (TSO %d): read its rows afresh, and start a window at TSO %d or later",
		w.history.FullName(), a.shown(s.taken), s.taken, s.taken+1)
}
