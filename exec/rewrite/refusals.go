package rewrite

import (
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func unsupported(message string) error { return sqlerr.New(sqlerr.NotSupported, "%s", message) }

// refuseIgnored stops the statements and clauses that the engine would accept, and not carry out.
func refuseIgnored(node ast.SQLNode) error {
	switch n := node.(type) {
	case *ast.AlterTable:
		if len(n.PartitionSpecs) > 0 {
			return parse.ErrPartitions
		}
	case *ast.Show:
		if parse.HasSubquery(n) {
			return unsupported("This SHOW cannot have a subquery")
		}
	case *ast.CreateUser:
		return refuseAccountOptions(n)
	case *ast.DDL:
		if !n.User.IsEmpty() && (n.AccountLimits != nil || n.Authentication == nil) {
			return unsupported("ALTER USER can change only a password: resource limits are not supported")
		}
	case *ast.RenameUser:
		return unsupported("RENAME USER is not supported: create the account under its new name")
	case *ast.GrantProxy, *ast.RevokeProxy:
		return unsupported("PROXY is not supported")
	case *ast.CreateSpatialRefSys:
		return unsupported("CREATE SPATIAL REFERENCE SYSTEM is not supported")
	case *ast.Binlog, *ast.PurgeBinaryLogs:
		return unsupported("Binary logs are not supported")
	}
	return nil
}

func refuseAccountOptions(create *ast.CreateUser) error {
	switch tls := create.TLSOptions; {
	case tls != nil && (tls.X509 || tls.Cipher+tls.Issuer+tls.Subject != ""):
		return unsupported("Client certificates are not supported: an account can only REQUIRE SSL")
	case create.Locked, create.AccountLimits != nil, create.PasswordOptions != nil, len(create.DefaultRoles) > 0:
		return unsupported("ACCOUNT LOCK, DEFAULT ROLE, resource limits and password policies are not supported")
	}
	return nil
}
