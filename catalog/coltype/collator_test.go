package coltype

import (
	"bytes"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

func TestCollatorKeys(t *testing.T) {
	collations := []sql.CollationID{sql.Collation_utf8mb4_0900_ai_ci, sql.Collation_utf8mb4_general_ci, sql.Collation_utf8mb4_bin}
	texts := rapid.StringOfN(rapid.RuneFrom([]rune("aAzZ9_ \téЖ😀")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		collation := rapid.SampledFrom(collations).Draw(t, "collation")
		c, a, b := collatorFor(collation), texts.Draw(t, "a"), texts.Draw(t, "b")

		var stored []byte // as every release has it in an index
		for _, r := range a {
			stored = codec.AppendWeight(stored, collation.Sorter()(r))
		}
		require.Equal(t, string(stored), string(c.appendWeights(nil, a)))

		if above, ok := c.AbovePrefix(a); ok {
			require.Negative(t, c.Compare(a+b, above))
		}
		if collation != sql.Collation_utf8mb4_0900_ai_ci {
			a, b = strings.TrimRight(a, " "), strings.TrimRight(b, " ")
			require.Zero(t, c.Compare(a, a+"  "))
		}
		want, err := types.CreateLongText(collation).Compare(t.Context(), a, b)
		require.NoError(t, err)
		require.Equal(t, want, c.Compare(a, b))
		require.Equal(t, want, bytes.Compare(c.AppendKey(nil, a), c.AppendKey(nil, b)))
	})
}
