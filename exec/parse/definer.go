package parse

import (
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	syntax "github.com/cqsql/cqsql/sql"
)

// DefinerOf returns the account that a CREATE names as its DEFINER, if it names one.
func DefinerOf(create *ast.DDL) (user, host string, isNamed bool) {
	var quoted string // `user`@`host`
	switch {
	case create.ViewSpec != nil:
		quoted = create.ViewSpec.Definer
	case create.TriggerSpec != nil:
		quoted = create.TriggerSpec.Definer
	case create.ProcedureSpec != nil:
		quoted = create.ProcedureSpec.Definer
	}
	if quoted == "" {
		return "", "", false
	}
	var mode syntax.Mode
	lexer := syntax.NewLexer(quoted, mode)
	name := lexer.Next()
	lexer = syntax.NewLexer(strings.TrimPrefix(quoted[name.End:], "@"), mode)
	return mode.Unquote(name), mode.Unquote(lexer.Next()), true
}

// mendDefiner leaves out DEFINER = CURRENT_USER, which is the default, and which the engine's grammar lacks.
func (m *mender) mendDefiner(word syntax.Token) {
	ahead := m.lexer
	if !follows(&ahead, "=") {
		return
	}
	last := ahead.Next()
	if !last.Is("CURRENT_USER") {
		return
	}
	if ahead.Next().Is("(") {
		last = ahead.Next()
	}
	m.found = append(m.found, edit{word.Start, last.End, ""})
}

// RunsAsInvoker reports whether a procedure's last SQL SECURITY is INVOKER.
func RunsAsInvoker(spec *ast.ProcedureSpec) (invoker bool) {
	for _, declared := range spec.Characteristics {
		invoker = declared.Type == ast.CharacteristicValue_SqlSecurityInvoker || invoker && declared.Type != ast.CharacteristicValue_SqlSecurityDefiner
	}
	return invoker
}
