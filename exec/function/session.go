package function

import (
	"io"

	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/wallclock"
)

const (
	accountLength = 288
	tsoDigits     = 3 // a TSO counts milliseconds
)

// The engine cannot tell the login from the account, and its LOAD_FILE needs no privilege.
var sessionFunctions = []definition{
	{"VERSION", 0, 0, returnsText(accountLength, ask(Host.Version)), neverNull | ambient, nil},
	{"USER", 0, 0, returnsText(accountLength, ask(Host.User)), ambient, nil},
	{"SESSION_USER", 0, 0, returnsText(accountLength, ask(Host.User)), ambient, nil},
	{"SYSTEM_USER", 0, 0, returnsText(accountLength, ask(Host.User)), ambient, nil},
	{"CURRENT_USER", 0, 0, returnsText(accountLength, ask(Host.Account)), ambient, nil},
	{"LOAD_FILE", 1, 1, returns(types.LongBlob, loadFile), varying, nil},
	{"COMMIT_WATERMARK", 0, 0, returns(types.Uint64, ask(watermark)), neverNull | varying, nil},
	{"LAST_COMMIT_TSO", 0, 0, returns(types.Uint64, ask(lastCommit)), ambient, nil},
	{"TSO_TIME", 1, 1, returns(types.MustCreateDatetimeType(sqltypes.Timestamp, tsoDigits), tsoTime), 0, nil},
}

func ask[T any](question func(Host) T) evaluator {
	return func(a *operands) Value {
		if host, ok := a.host(); ok {
			return question(host)
		}
		return nil
	}
}

func watermark(host Host) uint64 { return uint64(host.Watermark()) }

// lastCommit is NULL until the session has committed a change.
func lastCommit(host Host) Value {
	if host.LastCommit() == 0 {
		return nil
	}
	return uint64(host.LastCommit())
}

// tsoTime is NULL for a number that is no TSO.
func tsoTime(a *operands) Value {
	n := a.whole(0)
	if n.negative || n.size == 0 {
		return nil
	}
	return wallclock.ZoneOf(a.ctx).Wall(tso.TSO(n.size).Time().UnixMicro())
}

// loadFile is NULL for a file that may not or cannot be read, and does not tell which.
func loadFile(a *operands) Value {
	name := a.text(0)
	host, _ := a.host()
	if a.stopped() {
		return nil
	}
	file, err := host.OpenFile(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || !a.room(info.Size()) {
		return nil
	}
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(file, content); err != nil {
		return nil
	}
	return content
}
