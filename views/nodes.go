package views

import (
	"context"
	"strings"
	"time"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/kill"
)

// Node describes one server.
type Node struct {
	ID           kill.NodeID
	Name         string
	Leader       bool
	State        nodes.State
	SQLAddress   string
	Version      string
	ZoneRules    string
	Capabilities []string
	LastSeen     time.Time
}

func members(list func(context.Context) ([]Node, error)) *View {
	return newView("NODES", func(ctx context.Context, _ account.Viewer) ([]Node, error) { return list(ctx) },
		word("NODE_ID", func(n Node) string { return n.ID.String() }),
		word("NAME", func(n Node) string { return n.Name }),
		word("ROLE", func(n Node) string { return map[bool]string{true: "LEADER", false: "FOLLOWER"}[n.Leader] }),
		word("STATE", func(n Node) string { return string(n.State) }),
		word("SQL_ADDRESS", func(n Node) string { return n.SQLAddress }),
		word("VERSION", func(n Node) string { return n.Version }),
		word("CAPABILITIES", func(n Node) string { return strings.Join(n.Capabilities, ",") }),
		instant("LAST_SEEN", func(n Node) time.Time { return n.LastSeen }),
		word("ZONE_RULES", func(n Node) string { return n.ZoneRules }),
	)
}
