package peer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver
)

// Postgres is a private PostgreSQL on loopback, whose user cqsql needs no password.
type Postgres struct {
	*Process
	Address string

	programs, dir string
	port          int
	settings      []string
	account       *syscall.Credential // nil to run as this process does
}

// FindPostgres returns the folder of the server's programs, which Debian keeps off PATH.
func FindPostgres() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		initdb, err = filepath.EvalSymlinks(initdb)
		return filepath.Dir(initdb), err
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	if len(found) == 0 {
		return "", errors.New("PostgreSQL 15 or later is not installed: initdb is neither on PATH nor in /usr/lib/postgresql")
	}
	return filepath.Dir(found[len(found)-1]), nil
}

// StartPostgres starts a server on new data, which Remove deletes. Each setting is name=value.
func StartPostgres(ctx context.Context, settings ...string) (*Postgres, error) {
	return startPostgres(ctx, settings, "initdb", "--username=cqsql", "--auth=trust", "--encoding=UTF8", "--locale=C")
}

// StartStandby starts a copy of the server that follows it, under the name walreceiver.
func (p *Postgres) StartStandby(ctx context.Context) (*Postgres, error) {
	return startPostgres(ctx, p.settings, "pg_basebackup", "--dbname="+p.URL("postgres"), "--write-recovery-conf", "--checkpoint=fast")
}

// startPostgres starts a server on the data that one of its programs makes.
func startPostgres(ctx context.Context, settings []string, maker string, args ...string) (_ *Postgres, err error) {
	p := &Postgres{settings: settings}
	if p.programs, err = FindPostgres(); err != nil {
		return nil, err
	}
	if p.port, err = freePort(); err != nil {
		return nil, err
	}
	p.Address = fmt.Sprintf("127.0.0.1:%d", p.port)
	if p.dir, err = os.MkdirTemp("", "cqsql-postgres-"); err != nil {
		return nil, err
	}
	if err = p.leaveRoot(); err == nil {
		err = run(p.program(maker, append(args, "--pgdata=data", "--no-sync")...))
	}
	if err == nil {
		err = p.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	return p, nil
}

// leaveRoot picks another account if this process is root's, which PostgreSQL refuses to run as.
func (p *Postgres) leaveRoot() error {
	if os.Getuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	p.account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return errors.Join(uidErr, gidErr, os.Chown(p.dir, uid, gid))
}

func (p *Postgres) program(name string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(p.programs, name), args...) //nolint:noctx // it is stopped by a signal
	command.Dir, command.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.account, Setpgid: true}
	return command
}

// Start starts the server on the data and the port that it has, and returns once it answers.
func (p *Postgres) Start(ctx context.Context) (err error) {
	command := p.program("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(p.port), "-k", "", "-c", "max_connections=400")
	for _, setting := range p.settings {
		command.Args = append(command.Args, "-c", setting)
	}
	if p.Process, err = start(command, filepath.Join(p.dir, "log")); err != nil {
		return err
	}
	db := p.Connect("postgres")
	defer db.Close()
	return p.awaitPing(ctx, db)
}

// Crash ends the server and all its backends with no checkpoint, and waits for that.
func (p *Postgres) Crash() {
	_ = p.Signal(syscall.SIGQUIT) // it may have ended already
	<-p.exited
}

// Remove ends the server and deletes its data.
func (p *Postgres) Remove() error {
	p.Crash()
	return os.RemoveAll(p.dir)
}

// URL returns that of a database.
func (p *Postgres) URL(database string) string {
	return "postgres://cqsql@" + p.Address + "/" + database + "?sslmode=disable"
}

// StartPooler starts the PgBouncer at a path, in session mode, in front of the server. It returns the URL of a database through it.
func (p *Postgres) StartPooler(ctx context.Context, path, database string) (_ *Process, url string, _ error) {
	port, err := freePort()
	if err != nil {
		return nil, "", err
	}
	settings := fmt.Sprintf("[databases]\n* = host=127.0.0.1 port=%d user=cqsql\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
		"unix_socket_dir =\nauth_type = any\npool_mode = session\ndefault_pool_size = 109\nmax_client_conn = 109\n", p.port, port)
	if err := os.WriteFile(filepath.Join(p.dir, "pooler.ini"), []byte(settings), 0o644); err != nil { //nolint:gosec // it runs as another user
		return nil, "", err
	}
	command := p.program("", "pooler.ini")
	command.Path = path
	pooler, err := start(command, filepath.Join(p.dir, "pooler.log"))
	if err != nil {
		return nil, "", err
	}
	front := Postgres{Address: fmt.Sprintf("127.0.0.1:%d", port)}
	db := front.Connect(database)
	defer db.Close()
	return pooler, front.URL(database), pooler.awaitPing(ctx, db)
}

// Connect returns a pool for a database.
func (p *Postgres) Connect(database string) *sql.DB {
	db, _ := sql.Open("pgx", p.URL(database)) // it fails only for a driver that is missing
	db.SetMaxIdleConns(64)
	return db
}
