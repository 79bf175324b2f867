package infoschema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
)

type setting struct{ name, value string }

// settings defines the result of SHOW VARIABLES or SHOW STATUS.
func settings(read func(*reading) map[string]string) *definition {
	list := func(r *reading) (all []setting) {
		values := read(r)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			all = append(all, setting{name, values[name]})
		}
		return all
	}
	return define("VARIABLES", list, []field[setting]{
		required("Variable_name", nameType, func(s setting) string { return s.name }),
		nullable("Value", commentType, func(s setting) string { return s.value }),
	})
}

var (
	status          = settings(func(r *reading) map[string]string { return r.Status(r.ctx) })
	globalVariables = settings(func(*reading) map[string]string { return shown(sql.SystemVariables.GetAllGlobalVariables()) })
	// A session has a copy of each variable, which goes stale for those that are only global.
	sessionVariables = settings(func(r *reading) map[string]string {
		values := r.ctx.GetAllSessionVariables()
		for name := range values {
			if variable, global, ok := sql.SystemVariables.GetGlobal(name); ok && variable.IsGlobalOnly() {
				values[name] = global
			}
		}
		return shown(values)
	})
)

func shown(values map[string]coltype.Value) map[string]string {
	texts := make(map[string]string, len(values))
	for name, value := range values {
		if bits, isNumber := value.(uint64); isNumber {
			if variable, _, ok := sql.SystemVariables.GetGlobal(name); ok {
				if set, isSet := variable.GetType().(sql.SetType); isSet {
					value, _ = set.BitsToString(bits) // they were made from its members
				}
			}
		}
		switch value := value.(type) {
		case nil:
			texts[name] = ""
		case int8: // only booleans are so small
			texts[name] = map[bool]string{false: "OFF", true: "ON"}[value != 0]
		default:
			texts[name] = fmt.Sprint(value)
		}
	}
	return texts
}
