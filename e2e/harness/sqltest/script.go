package sqltest

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A script is blocks with blank lines between them. Lines that begin with # are comments.
//
//	@name [&|wait|until|login user password]   optional: the connection, and how to run the block
//	SQL, one statement or several
//	----                                       optional: without it, the SQL need only succeed
//	the rows, with " | " between values; or "ok N" for N rows affected; or "error N[: a part of the message]"
//
// With & the SQL is sent, and the script goes on once it is waiting for a lock;
// wait then takes its answer. With until, the SQL is repeated until the answer is
// right. Each connection starts in a new database named test, in UTC.
type block struct {
	line          int
	connection    string
	mode          []string
	sql, expected string
	checked       bool
}

// Target is the server that a script runs on.
type Target struct {
	Address string
	IsMySQL bool // then messages are not compared
	Away    Away
}

// RunScript runs the script in a file.
func RunScript(t *testing.T, target Target, path string) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	r := &scriptRun{t: t, Target: target, admin: Dial(t, target.Address, "root", "", ""), clients: map[string]*Client{}, pending: map[string]chan string{}, atHome: map[string]bool{}}
	r.admin.Exec("DROP DATABASE IF EXISTS test; CREATE DATABASE test COLLATE utf8mb4_0900_bin")
	if target.Away != "" {
		r.admin.Exec("CREATE DATABASE " + otherDatabase)
	}
	for _, b := range parseScript(string(text)) {
		got := r.runFrom(target.Away, &b)
		if !r.matches(b, got) {
			assert.Equal(t, b.expected, got, "%s:%d\n%s", path, b.line, b.sql)
		}
	}
}

func parseScript(text string) (blocks []block) {
	var b *block
	for i, line := range strings.Split(text, "\n") {
		switch {
		case strings.HasPrefix(line, "#"):
			continue
		case line == "":
			b = nil
			continue
		case b == nil:
			blocks = append(blocks, block{line: i + 1})
			b = &blocks[len(blocks)-1]
			if name, ok := strings.CutPrefix(line, "@"); ok {
				b.connection, name, _ = strings.Cut(name, " ")
				b.mode = strings.Fields(name)
				continue
			}
		}
		switch {
		case line == "----":
			b.checked = true
		case b.checked:
			b.expected += line + "\n"
		default:
			b.sql += line + "\n"
		}
	}
	return blocks
}

type scriptRun struct {
	Target
	t       *testing.T
	admin   *Client
	clients map[string]*Client
	pending map[string]chan string
	atHome  map[string]bool // the connections that choose their own database
}

func (r *scriptRun) connect(name, database string) *Client {
	r.clients[name] = Dial(r.t, r.Address, "root", "", database)
	r.clients[name].Exec("SET time_zone = '+00:00'")
	return r.clients[name]
}

func (r *scriptRun) run(b block) string {
	mode := slices.Concat(b.mode, make([]string, 3))
	if mode[0] == "login" {
		r.clients[b.connection] = Dial(r.t, r.Address, mode[1], mode[2], "")
	} else if r.clients[b.connection] == nil {
		r.connect(b.connection, "test")
	}
	client := r.clients[b.connection]
	switch mode[0] {
	case "&":
		r.sendAndAwaitBlocked(client, b)
		return ""
	case "wait":
		defer delete(r.pending, b.connection)
		return <-r.pending[b.connection]
	case "until":
		for deadline := time.Now().Add(Patience); !r.matches(b, answer(client, b)) && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
	}
	return answer(client, b)
}

func (r *scriptRun) sendAndAwaitBlocked(client *Client, b block) {
	id, done := client.Row("SELECT CONNECTION_ID()"), make(chan string, 1)
	r.pending[b.connection] = done
	go func() { done <- answer(client, b) }()
	waiting := "SELECT 1 FROM sys.TRANSACTIONS WHERE STATE = 'WAITING' AND CONNECTION_ID = " + id
	if r.IsMySQL {
		waiting = "SELECT 1 FROM performance_schema.threads t WHERE processlist_id = " + id + " AND (processlist_state LIKE 'Waiting for%lock'" +
			" OR thread_id IN (SELECT requesting_thread_id FROM performance_schema.data_lock_waits))"
	}
	r.admin.Await(waiting)
}

var countsRows = regexp.MustCompile(`(?i)^\s*(INSERT|UPDATE|DELETE|REPLACE|LOAD|KILL)\b`)

func answer(client *Client, b block) string {
	var lines []string
	var err error
	if strings.HasPrefix(b.expected, "ok ") || !b.checked && countsRows.MatchString(b.sql) {
		var affected int64
		result, execErr := client.ExecContext(client.t.Context(), b.sql)
		if err = execErr; err == nil {
			affected, err = result.RowsAffected()
		}
		lines = []string{fmt.Sprint("ok ", affected)}
	} else {
		lines, err = client.Try(b.sql)
	}
	if err != nil {
		lines = []string{fmt.Sprintf("error %d: %v", Number(err), err)}
	}
	return strings.Join(append(lines, ""), "\n")
}

func (r *scriptRun) matches(b block, got string) bool {
	if !b.checked {
		return !strings.HasPrefix(got, "error ")
	}
	if !strings.HasPrefix(b.expected, "error ") {
		return got == b.expected
	}
	number, part, _ := strings.Cut(strings.TrimSpace(b.expected), ": ")
	return strings.HasPrefix(got, number+":") && (r.IsMySQL || strings.Contains(got, part))
}
