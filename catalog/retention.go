package catalog

import (
	"context"
	"errors"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// SetPolicy changes how the table is maintained.
func (t *Table) SetPolicy(ctx context.Context, policy schema.Policy) error {
	return t.redefine(ctx, func(def *schema.Table) error {
		def.Maintenance = policy
		return nil
	})
}

// checkRetention refuses a change after which retention would misread its column.
func checkRetention(old, def *schema.Table) error {
	policy := def.Maintenance
	if policy.Retention.IsZero() || policy != old.Maintenance {
		return nil
	}
	before := old.Columns[old.ColumnWithID(policy.TimeColumn)]
	if at := def.ColumnWithID(before.ID); at >= 0 {
		was, wasErr := before.Type.Type()
		is, isErr := def.Columns[at].Type.Type()
		if err := errors.Join(wasErr, isErr); err != nil || was.Class == is.Class {
			return err
		}
	}
	return sqlerr.New(sqlerr.WrongArguments, "The retention of %s goes by column %s: first SET MAINTENANCE (retention = 'off')", old.FullName(), before.Name)
}
