package exec

import (
	"net"
	"os"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// functionHost is a query as SQL functions see it.
type functionHost query

var _ function.Host = (*functionHost)(nil)

func (h *functionHost) Version() string     { return h.session.engine.Version }
func (h *functionHost) MaxPacket() int      { return h.session.engine.MaxPacket() }
func (h *functionHost) Watermark() tso.TSO  { return h.session.engine.Timestamps.Watermark() }
func (h *functionHost) LastCommit() tso.TSO { return h.session.lastCommit }
func (h *functionHost) Account() string     { return h.session.Account().String() }

func (h *functionHost) SystemZone() *wallclock.Zone { return h.session.engine.zone }

func (h *functionHost) User() string {
	if client := h.session.login.Client; client != nil {
		if ip := net.ParseIP(client.Host); ip != nil && ip.IsLoopback() {
			return client.User + "@localhost"
		}
		return client.User + "@" + client.Host
	}
	return h.session.login.Account.String()
}

func (h *functionHost) OpenFile(name string) (*os.File, error) {
	if h.statement == nil {
		return nil, sqlerr.New(sqlerr.OptionPrevents, "A file cannot be read here")
	}
	return h.statement.openFile(name, os.O_RDONLY)
}
