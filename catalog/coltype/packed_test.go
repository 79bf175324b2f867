package coltype

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/require"
)

func TestPackedValuesComeBackAsTheyWere(t *testing.T) {
	wide, _, err := apd.NewFromString("-" + strings.Repeat("9", 35) + "." + strings.Repeat("0", 30))
	require.NoError(t, err)
	values := []Value{
		nil, true, false, -1, int8(-128), int16(3), int32(math.MinInt32), int64(math.MinInt64),
		uint(1), uint8(255), uint16(65535), uint32(math.MaxUint32), uint64(math.MaxUint64),
		float32(-0.1), 1e-300, "", "é\x00", []byte{}, []byte{0xff}, types.Timespan(-1), apd.New(150, -2), apd.New(0, 0),
		types.ZeroTime, time.Date(2024, 11, 3, 1, 30, 0, 1, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC),
		types.Point{SRID: 4326, X: 1, Y: 2}, types.LineString{Points: []types.Point{{X: 1}, {Y: 1}}},
		types.JSONDocument{}, types.JSONDocument{Val: map[string]Value{"a": []Value{1.5, int64(1 << 60), nil, "x"}, "": map[string]Value{}}},
	}
	packed, err := Pack(t.Context(), nil, values)
	require.NoError(t, err)
	packed, err = Pack(t.Context(), packed, wide)
	require.NoError(t, err)

	rest := Packed(packed)
	got, err := rest.Value(t.Context())
	require.NoError(t, err)
	last, err := rest.Value(t.Context())
	require.NoError(t, err)
	clear(packed)
	require.Equal(t, values, got)
	require.Equal(t, wide.String(), last.(*apd.Decimal).String())
	require.Empty(t, rest)

	_, err = Pack(t.Context(), nil, struct{}{})
	require.ErrorContains(t, err, "query_memory_limit")
}
