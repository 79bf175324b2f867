package exec

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// noStatistics stands in for the engine's default, whose maps are not safe for concurrent use.
type noStatistics struct{}

var errNoHistograms = sqlerr.New(sqlerr.NotSupported, "Histograms are not supported")

func (noStatistics) GetTableStats(*sql.Context, string, string, sql.Table) ([]sql.Statistic, error) {
	return nil, nil
}

func (noStatistics) GetStats(*sql.Context, sql.StatQualifier, []string) (sql.Statistic, bool) {
	return nil, false
}

func (noStatistics) AnalyzeTable(*sql.Context, sql.Table, string) error { return errNoHistograms }
func (noStatistics) SetStats(*sql.Context, sql.Statistic) error         { return errNoHistograms }
func (noStatistics) DropStats(*sql.Context, sql.StatQualifier, []string) error {
	return errNoHistograms
}
func (noStatistics) DropDbStats(*sql.Context, string, string, bool) error             { return nil }
func (noStatistics) RowCount(*sql.Context, string, string, sql.Table) (uint64, error) { return 0, nil }

func (noStatistics) DataLength(*sql.Context, string, string, sql.Table) (uint64, error) {
	return 0, nil
}
