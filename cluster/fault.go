package cluster

import (
	"errors"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// fault is an error on its way between nodes.
type fault struct {
	Message string
	Code    sqlerr.Code // unless zero, the client's number for it
	Kind    string      // a key of faultKinds, or empty

}

// faultKinds are the errors that a caller can tell apart. An error is at most one of them.
var faultKinds = map[string]error{
	"deadlock": lock.ErrDeadlock, "timeout": lock.ErrTimeout, "would-wait": lock.ErrWouldWait,
	"ended": errSessionEnded, "unavailable": store.ErrUnavailable, "exhausted": store.ErrExhausted,
}

func faultOf(err error) *fault {
	if err == nil {
		return nil
	}
	if numbered, ok := errors.AsType[*sqlerr.Error](err); ok {
		return &fault{Message: numbered.Message, Code: numbered.Code}
	}
	f := &fault{Message: err.Error()}
	for kind, known := range faultKinds {
		if errors.Is(err, known) {
			f.Kind = kind
		}
	}
	return f
}

func (f *fault) err() error {
	switch {
	case f == nil:
		return nil
	case f.Code != 0:
		return sqlerr.New(f.Code, "%s", f.Message)
	}
	return &remoteError{f.Message, faultKinds[f.Kind]}
}

type remoteError struct {
	message string
	kind    error
}

func (e *remoteError) Error() string { return e.message }
func (e *remoteError) Unwrap() error { return e.kind }
