package function

import (
	"encoding/json"

	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/parse"
)

var changeFunctions = []definition{{parse.ChangesMarker, 0, many, returns(types.LongText, listOptions), varying, nil}}

// listOptions takes the keys and values of t@incr(...) to the catalog, as the one string that AS OF allows.
func listOptions(a *operands) Value {
	texts := make([]*string, a.count())
	for i, arg := range a.of.args {
		if _, isUnbound := arg.(*expression.BindVar); !isUnbound && a.optional(i) != nil {
			texts[i] = new(a.text(i))
		}
	}
	list, err := json.Marshal(texts)
	a.check(err)
	return string(list)
}
