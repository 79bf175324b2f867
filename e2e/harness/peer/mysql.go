package peer

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// MySQL is a running mysqld, whose root has no password.
type MySQL struct {
	*Process
	Address string
}

// Zones are the named time zones that StartMySQL loads.
var Zones = []string{
	"UTC", "America/New_York", "America/Sao_Paulo", "Asia/Kolkata", "Asia/Tokyo", "Australia/Lord_Howe", "Europe/Berlin", "Europe/London",
}

// IgnoreNameCase is the flag that has MySQL treat the names of tables as cqsql does. New data must be made with it.
const IgnoreNameCase = "--lower-case-table-names=1"

// StartMySQL starts the mysqld on PATH, with new data in dir.
func StartMySQL(ctx context.Context, dir string, flags ...string) (*MySQL, error) {
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data")}
	if slices.Contains(flags, IgnoreNameCase) {
		common = append(common, IgnoreNameCase)
	}
	if os.Getuid() == 0 {
		common = append(common, "--user=root")
	}
	if err := run(exec.CommandContext(ctx, "mysqld", append(common, "--initialize-insecure", "--innodb-flush-method=nosync")...)); err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	process, err := start(exec.Command("mysqld", slices.Concat(common, []string{ //nolint:noctx // it outlives ctx
		"--bind-address=127.0.0.1", fmt.Sprintf("--port=%d", port), "--socket=" + filepath.Join(dir, "socket"), "--mysqlx=OFF", "--local-infile=ON",
	}, flags)...), filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	m := &MySQL{Process: process, Address: fmt.Sprintf("127.0.0.1:%d", port)}
	db := Connect(m.Address, "root", "", "mysql")
	defer db.Close()
	if err := process.awaitPing(ctx, db); err != nil {
		return nil, err
	}
	if err := loadZones(ctx, db); err != nil {
		process.Kill()
		return nil, err
	}
	return m, nil
}

func loadZones(ctx context.Context, db *sql.DB) error {
	for _, zone := range Zones {
		script, err := exec.CommandContext(ctx, "mysql_tzinfo_to_sql", filepath.Join("/usr/share/zoneinfo", zone), zone).Output()
		if err == nil {
			_, err = db.ExecContext(ctx, string(script))
		}
		if err != nil {
			return fmt.Errorf("load zone %s into MySQL: %w", zone, err)
		}
	}
	return nil
}

// Connect returns a pool for a server of the MySQL protocol, which takes several statements at once.
func Connect(address, user, password, database string) *sql.DB {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd, config.DBName = "tcp", address, user, password, database
	config.MultiStatements, config.AllowAllFiles, config.Logger = true, true, &mysql.NopLogger{}
	connector, _ := mysql.NewConnector(config) // nothing in this configuration can be refused
	db := sql.OpenDB(connector)
	db.SetMaxIdleConns(64)
	return db
}
