package maintain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/backup"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// reprieve holds a restored table's retention, as its old rows may be what it was restored for. It is stored.
type reprieve struct {
	Until time.Time `json:"until"`
}

// reprieveLength counts from the first start, which may come long after the restore.
const reprieveLength = 24 * time.Hour

func reprieveKey(table codec.TableID) []byte { return codec.UpkeepKey(table, "reprieve") }

func decodeReprieve(encoded []byte) (reprieve, error) {
	return store.DecodeRecord[reprieve]("the hold of a table's retention", encoded)
}

func (r reprieve) String() string { return "the restore, until " + r.Until.Format(time.RFC3339) }

// grantReprieves gives one to each table with retention, if the store has just been restored.
func (m *Manager) grantReprieves(ctx context.Context) error {
	mark, restored, err := store.Get(ctx, m.Store, backup.RestoredKey)
	if !restored {
		return err
	}
	granted := reprieve{m.Now().Add(reprieveLength).UTC().Truncate(time.Second)}
	encoded, encodeErr := store.EncodeRecord(granted)
	tables, err := m.Engine.Catalog.Schema(ctx)
	if err := errors.Join(err, encodeErr); err != nil {
		return err
	}
	batch := &store.Batch{Essential: true}
	batch.Expect(backup.RestoredKey, mark)
	batch.Delete(backup.RestoredKey)
	var held []string
	for def := range schema.All[*schema.Table](tables) {
		if !def.Maintenance.Retention.IsZero() {
			batch.Put(reprieveKey(def.ID), encoded)
			held = append(held, def.FullName())
		}
	}
	switch err := m.Store.Commit(ctx, batch); {
	case errors.Is(err, store.ErrGuardFailed): // another node was quicker
	case err != nil:
		return fmt.Errorf("hold retention after the restore: %w", err)
	case len(held) > 0:
		m.Log.Warn().Strs("tables", held).Time("until", granted.Until).Msg("retention is held after the restore; MAINTAIN TABLE ... RETAIN lifts the hold")
	}
	return nil
}

func (m *Manager) liftReprieve(ctx context.Context, table codec.TableID) error {
	batch := &store.Batch{Essential: true}
	batch.Delete(reprieveKey(table))
	return m.Store.Commit(ctx, batch)
}

// warnOfReprieve tells a statement that expects rows to go why they stay.
func (m *Manager) warnOfReprieve(st *exec.Statement, def *schema.Table) error {
	encoded, _, err := store.Get(st.Context(), m.Store, reprieveKey(def.ID))
	if err != nil {
		return err
	}
	r, err := decodeReprieve(encoded)
	if m.Now().Before(r.Until) {
		st.Warn(sqlerr.WrongArguments, "The retention of %s is held by %s: MAINTAIN TABLE ... RETAIN lifts the hold", def.FullName(), r)
	}
	return err
}
