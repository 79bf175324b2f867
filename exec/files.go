package exec

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/datafile"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/run"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

// openFile opens a file on the server, which must lie in the one folder allowed.
// The engine's own check takes no folder for any, and "/data-old" for a part of "/data".
func (st *Statement) openFile(name string, flag int) (*os.File, error) {
	const permissions = 0o640
	dir := st.session.engine.FileDir
	if err := st.Acting().RequireGlobal("FILE"); err != nil {
		return nil, err
	}
	if dir == "" {
		return nil, sqlerr.New(sqlerr.OptionPrevents,
			"The server has no access to its own files: use LOAD DATA LOCAL, or start it with --secure-file-priv")
	}
	relative := name
	if filepath.IsAbs(name) {
		relative, _ = filepath.Rel(dir, name) // on failure it is empty, which is not local
	}
	if !filepath.IsLocal(relative) {
		return nil, sqlerr.New(sqlerr.OptionPrevents, "File '%s' is outside '%s', the folder of --secure-file-priv", name, dir)
	}
	root, err := os.OpenRoot(dir) // refuses links that lead out of it
	if err != nil {
		return nil, fmt.Errorf("open the folder of --secure-file-priv: %w", err)
	}
	defer root.Close()
	file, err := root.OpenFile(relative, flag, permissions)
	if os.IsExist(err) {
		return nil, sqlerr.New(sqlerr.FileExists, "File '%s' already exists", name)
	}
	return file, err
}

// loadData runs LOAD DATA as an INSERT whose rows come from the file.
func (st *Statement) loadData(stmt *parse.Statement, node *ast.Load) error {
	if len(node.Partition) > 0 {
		return parse.ErrPartitions
	}
	if bool(node.Local) && st.session.engine.noLocalInfile.Load() {
		return sqlerr.New(sqlerr.LocalFileDisabled, "Loading local data is disabled: see local_infile")
	}
	database, err := st.Database(node.Table.DbQualifier.String())
	if err != nil {
		return err
	}
	name := node.Table.Name.String()
	if err := st.Require(sql.PrivilegeType_Insert, database, name); err != nil {
		return err
	}
	table, err := st.access.Table(st.ctx, database, name)
	if table == nil {
		return cmp.Or[error](err, sql.ErrTableNotFound.New(name))
	}
	if err := table.Hold(st.ctx, lock.IX); err != nil { // now, while the statement can still run again
		return err
	}
	load, err := datafile.NewLoad(st.ctx, node, table, st.session.engine.MaxPacket(), func() (io.ReadCloser, error) {
		if !node.Local {
			return st.openFile(node.Infile, os.O_RDONLY)
		}
		st.access.Unrepeatable = true
		return st.sink.LocalFile(node.Infile)
	})
	if err != nil {
		return err
	}
	st.access.ReadLatest()
	if err := load.ReadyVariables(st.ctx); err != nil {
		return err
	}
	p, err := st.optimize(st.bind(stmt, load.Insert, bind.Options{Args: load.Fields, Fed: true}))
	if err != nil {
		return err
	}
	_, stored := st.access.Definitions()
	records, err := load.Records(st.ctx, stored == nil || len(stored.RelatedTo(table.Definition()).Triggers) == 0)
	if err != nil {
		return err
	}
	err = st.query.protect(func() error {
		return st.change(stmt, p, valuesOf(load.Fields), &run.Feed{Next: records.Next, Layout: records.Layout, Line: &load.Storing})
	})
	return load.Finish(cmp.Or(err, records.Close()))
}

func (st *Statement) createFile(name string) (*os.File, error) {
	return st.openFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
}
