package console

import (
	"slices"

	"github.com/cqsql/cqsql/server/rest"
)

type maintenance struct {
	Tables  listing[[]rest.Member] `json:"tables"` // a row is one table's activities
	States  map[string]int         `json:"states"`
	Failing int                    `json:"failing"`
}

func readMaintenance(r *reading) maintenance {
	all := r.read(rest.Maintenance)
	m := maintenance{listing[[]rest.Member]{Rows: [][]rest.Member{}}, countBy(all, "state"), len(all) - countBy(all, "lastError")[""]}
	hasFailed := func(activities []rest.Member) bool {
		return slices.ContainsFunc(activities, func(a rest.Member) bool { return a.Text("lastError") != "" })
	}
	for _, activities := range urgentFirst(byTable(all), hasFailed) {
		m.Tables.add(activities, slices.ContainsFunc(activities, r.filter.matches))
	}
	return m
}

func byTable(activities []rest.Member) (tables [][]rest.Member) {
	places := map[[2]string]int{}
	for _, a := range activities {
		name := [2]string{a.Text("schemaName"), a.Text("tableName")}
		if _, seen := places[name]; !seen {
			places[name], tables = len(tables), append(tables, nil)
		}
		tables[places[name]] = append(tables[places[name]], a)
	}
	return tables
}
