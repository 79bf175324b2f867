package coltype

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Spec is a type as a schema record holds it.
type Spec struct {
	SQL       string     `json:"sql"` // as in CREATE TABLE; just "enum" or "set" for those
	Collation string     `json:"collation,omitempty"`
	Members   []string   `json:"members,omitempty"`
	Form      codec.Form `json:"form"`
}

// Spec returns the type's stored description.
func (t *Type) Spec() Spec {
	spec := Spec{SQL: t.SQL.String(), Form: t.Form}
	switch typed := t.SQL.(type) {
	case sql.EnumType:
		spec.SQL, spec.Members, spec.Collation = "enum", typed.Values(), typed.Collation().Name()
	case sql.SetType:
		spec.SQL, spec.Members, spec.Collation = "set", typed.Values(), typed.Collation().Name()
	case sql.TypeWithCollation:
		if t.Class == Text {
			spec.SQL, spec.Collation = typed.StringWithTableCollation(typed.Collation()), typed.Collation().Name()
		}
	case sql.SpatialColumnType:
		if srid, ok := typed.GetSpatialTypeSRID(); ok {
			spec.SQL += fmt.Sprintf(" SRID %d", srid)
		}
	}
	return spec
}

// Type returns the type that the spec describes.
func (s Spec) Type() (*Type, error) {
	sqlType, err := s.sqlType()
	if err != nil {
		return nil, fmt.Errorf("%w: column type %q: %w", codec.ErrCorrupt, s.SQL, err)
	}
	t, err := Of(sqlType)
	if err == nil && t.Form != s.Form {
		err = fmt.Errorf("%w: column type %q is stored as %q, not as %q", codec.ErrCorrupt, s.SQL, s.Form, t.Form)
	}
	return t, err
}

func (s Spec) sqlType() (sql.Type, error) {
	if digits, isClock := strings.CutPrefix(s.SQL, "time"); isClock && !strings.HasPrefix(digits, "stamp") {
		n, err := strconv.Atoi(cmp.Or(strings.Trim(digits, "()"), "0"))
		return Clock{Digits: n}, err
	}
	if s.Collation == "" {
		return planbuilder.ParseColumnTypeString(context.Background(), s.SQL)
	}
	collation, err := sql.ParseCollation("", s.Collation, false)
	switch {
	case err != nil:
		return nil, err
	case s.SQL == "enum":
		return types.CreateEnumType(append([]string{}, s.Members...), collation)
	case s.SQL == "set":
		return types.CreateSetType(append([]string{}, s.Members...), collation)
	}
	return planbuilder.ParseColumnTypeString(context.Background(), s.SQL+" COLLATE "+s.Collation)
}

// Declared returns the type of a variable, or of a column that is not stored. Text that names no collation gets the one given.
func Declared(written *ast.ColumnType, collation sql.CollationID) (sql.Type, error) {
	t, err := types.ColumnTypeToType(written)
	if text, ok := t.(sql.TypeWithCollation); ok && err == nil && text.Collation() == sql.Collation_Unspecified {
		return text.WithNewCollation(collation)
	}
	if t == types.Time {
		var clock Clock
		if written.Length != nil {
			clock.Digits, _ = strconv.Atoi(string(written.Length.Val)) // the engine has checked it
		}
		return clock, nil
	}
	return t, err
}
