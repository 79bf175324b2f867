package exec

import (
	"context"
	"strings"

	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// RunInitConnect runs init_connect for a client that has just logged in, which must be turned away if
// that fails. As in MySQL an administrator is spared, so that a wrong one can be put right.
func (s *Session) RunInitConnect(ctx context.Context) error {
	const abortedConnection sqlerr.Code = 1184
	script := s.engine.initConnect.Load()
	if script == nil || strings.TrimSpace(*script) == "" || s.Viewer().KillsAll {
		return nil
	}
	if err := s.RunScript(ctx, *script, &Collector{}); err != nil {
		s.engine.Log.Warn().Err(err).Str("user", s.Account().User).Msg("init_connect failed")
		return sqlerr.New(abortedConnection, "Aborted connection %d: the init_connect command failed with error %d", s.ID(), engineerr.Explain(err).Code)
	}
	return nil
}
