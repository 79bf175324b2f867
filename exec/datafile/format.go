// Package datafile reads and writes the delimited files of LOAD DATA and
// SELECT ... INTO OUTFILE. The engine's own code for them keeps doubled quotes,
// splits quoted newlines and escapes nothing. It serves the server and is not a
// supported API.
package datafile

import (
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Format is the FIELDS and LINES clauses.
type Format struct {
	FieldEnd, LineEnd, LineStart string
	Quote, Escape                string // one byte, or none
	QuoteOnlyText                bool   // OPTIONALLY ENCLOSED BY
}

func formatOf(fields *ast.Fields, lines *ast.Lines) (Format, error) {
	f := Format{FieldEnd: "\t", LineEnd: "\n", Escape: `\`}
	set := func(part *string, written *ast.SQLVal) {
		if written != nil {
			*part = string(written.Val)
		}
	}
	if fields != nil {
		set(&f.FieldEnd, fields.TerminatedBy)
		set(&f.Escape, fields.EscapedBy)
		if fields.EnclosedBy != nil {
			set(&f.Quote, fields.EnclosedBy.Delim)
			f.QuoteOnlyText = bool(fields.EnclosedBy.Optionally)
		}
	}
	if lines != nil {
		set(&f.LineStart, lines.StartingBy)
		set(&f.LineEnd, lines.TerminatedBy)
	}
	switch {
	case len(f.Quote) > 1 || len(f.Escape) > 1:
		return f, sqlerr.New(sqlerr.WrongArguments, "ENCLOSED BY and ESCAPED BY take one byte, or none")
	case f.FieldEnd == "" || f.LineEnd == "":
		return f, sqlerr.New(sqlerr.NotSupported, "Files of fixed-width fields are not supported: TERMINATED BY must not be empty")
	}
	return f, nil
}
