package parse

import (
	"regexp"
	"strconv"
	"time"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

var timeHint = regexp.MustCompile(`(?is)^/\*\+.*\bMAX_EXECUTION_TIME\s*\(\s*(\d{1,10})\s*\)`)

// MaxExecutionTime returns the limit that a hint after the first SELECT gives, or 0.
func (s *Statement) MaxExecutionTime() time.Duration {
	for _, comment := range firstComments(s.AST) {
		if match := timeHint.FindSubmatch(comment); match != nil {
			ms, _ := strconv.ParseInt(string(match[1]), 10, 64) // ten digits always fit
			return time.Duration(ms) * time.Millisecond
		}
	}
	return 0
}

func firstComments(stmt ast.Statement) ast.Comments {
	switch stmt := stmt.(type) {
	case *ast.Select:
		return stmt.Comments
	case *ast.SetOp:
		return firstComments(stmt.Left)
	case *ast.ParenSelect:
		return firstComments(stmt.Select)
	}
	return nil
}
