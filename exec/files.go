package exec

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/datafile"
	"github.com/cqsql/cqsql/exec/direct"
	"github.com/cqsql/cqsql/exec/parse"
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

func (st *Statement) guardInto(into *plan.Into) (sql.Node, transform.TreeIdentity, error) {
	if into.Outfile == "" && into.Dumpfile == "" {
		return into, transform.SameTree, nil
	}
	create := func(name string) (*os.File, error) { return st.openFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL) }
	return datafile.NewExport(into, create), transform.NewTree, nil
}

// loadData runs LOAD DATA as an INSERT whose rows come from the file.
func (st *Statement) loadData(stmt *parse.Statement, node *ast.Load) error {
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
	insert := &parse.Statement{AST: load.Insert, Text: stmt.Text, Source: stmt.Source}
	if insertion := st.directLoad(load, insert); insertion != nil {
		return load.Finish(st.loadDirectly(load, table, insertion))
	}
	st.load = load
	before := st.session.GetLastQueryInfo().LastInsertId.Load()
	if err = st.executeHeld(insert, load.Fields); err == nil {
		st.reportInsertID(load.Insert, before)
	}
	return load.Finish(err)
}

// directLoad returns how to store a file's fields as they are, or nil if more must be done with them.
func (st *Statement) directLoad(load *datafile.Load, insert *parse.Statement) *direct.Insertion {
	if !load.IsPlain() {
		return nil
	}
	p := direct.Compile(st.ctx, st.access, insert.AST, len(load.Fields))
	if p == nil {
		return nil
	}
	if bound, _, err := st.bind(insert, p.Samples); err != nil || !p.Learn(st.ctx, bound) {
		return nil
	}
	return p.Insertion()
}

func (st *Statement) loadDirectly(load *datafile.Load, table *catalog.Table, insertion *direct.Insertion) error {
	st.access.ReadLatest()
	st.query.enter(Execution)
	records, err := load.Records(st.ctx)
	if err != nil {
		return err
	}
	var result types.OkResult
	err = st.query.protect(func() (err error) {
		result, err = insertion.Store(st.ctx, table, records.Next)
		return err
	})
	if err := cmp.Or(err, records.Close()); err != nil {
		return err
	}
	st.held.OK(result)
	st.session.GetLastQueryInfo().RowCount.Store(int64(result.RowsAffected))
	return nil
}
