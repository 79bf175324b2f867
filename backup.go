package cqsql

import (
	"bytes"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/storage/backup"
	"github.com/cqsql/cqsql/internal/storage/store"
	syntax "github.com/cqsql/cqsql/sql"
)

// backupHandler sends a backup of s as rows. So it is logged in to, seen and killed like any statement.
func backupHandler(s store.Store, now func() time.Time) exec.Handler[*syntax.Backup] {
	return exec.Handler[*syntax.Backup]{
		Columns: sql.Schema{{Name: "DATA", Type: types.LongBlob}, {Name: "PROGRESS", Type: types.Float64}},
		Run: func(st *exec.Statement, _ *syntax.Backup) error {
			if err := st.Acting().RequireGlobal("BACKUP_ADMIN"); err != nil {
				return err
			}
			ctx := st.Context()
			snapshot, err := s.Snapshot(store.WithNeed(ctx, store.Reading))
			if err != nil {
				return err
			}
			defer snapshot.Close()
			if err := store.Pin(ctx, snapshot); err != nil {
				return err
			}
			out, manifest := &backupRows{statement: st}, backup.Manifest{Taken: now().UTC(), Server: Version()}
			return backup.Write(ctx, snapshot, manifest, out, func(done float64) { out.done = done })
		},
	}
}

type backupRows struct {
	statement *exec.Statement
	done      float64
}

func (b *backupRows) Write(data []byte) (int, error) {
	if err := b.statement.SendRow(sql.Row{bytes.Clone(data), b.done}); err != nil {
		return 0, err
	}
	return len(data), nil
}
