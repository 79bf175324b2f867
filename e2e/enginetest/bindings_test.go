package enginetest

import (
	"fmt"
	"regexp"
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// placeholder also matches what is quoted, so that nothing within that is taken for one.
var placeholder = regexp.MustCompile("'(?:[^'\\\\]|\\\\.)*'|`[^`]*`|\\?|:\\w+")

var constantOnly = regexp.MustCompile(`(_binary|(group|order) by) :v\d+(( asc| desc)?, :v\d+)*`)

// withPlaceholders turns the engine's named bindings into the protocol's arguments.
// Those that the driver has no type for, such as decimals, go back into the text.
func withPlaceholders(text string, bindings map[string]ast.Expr) (_ string, args []any) {
	if len(bindings) == 0 {
		return text, nil
	}
	// The suite reuses its own tree, so it can have a placeholder where SQL has only constants.
	text = constantOnly.ReplaceAllStringFunc(text, func(clause string) string {
		return placeholder.ReplaceAllStringFunc(clause, func(found string) string {
			if bound, ok := bindings[found[1:]]; ok {
				return ast.String(bound)
			}
			return found
		})
	})
	marks := 0
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		name := found[1:]
		if found == "?" {
			marks++
			name = fmt.Sprint("v", marks)
		}
		bound, ok := bindings[name]
		if !ok {
			return found
		}
		if arg, ok := argument(bound); ok {
			args = append(args, arg)
			return "?"
		}
		return ast.String(bound)
	}), args
}

func argument(bound ast.Expr) (arg any, ok bool) {
	constant, ok := bound.(*ast.SQLVal)
	if !ok {
		return nil, false
	}
	if constant.Type == ast.StrVal {
		return string(constant.Val), true
	}
	number, err := strconv.ParseInt(string(constant.Val), 10, 64)
	return number, constant.Type == ast.IntVal && err == nil
}
