package datafile

import (
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/wallclock"
)

func TestShortCutsGiveTheCellsOfValues(t *testing.T) {
	location, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	ctx, zone := sql.NewEmptyContext(), wallclock.NewZone(location)
	numbers := rapid.StringMatching(`-?(\d{0,4}|12[78]|25[56]|838860[78]|\d{15,20})(\.\d{0,4})?|[-.0-9 ]{0,4}`)
	texts := rapid.StringMatching(`[aé ]{0,5}`)
	times := rapid.StringMatching(`(2024-03-(09|10)|2024-11-03|2038-01-19|2024-02-30) [012][0-4]:[036]0:[056][09x]`)
	for _, c := range []struct {
		spellings *rapid.Generator[string]
		types     []sql.Type
	}{
		{numbers, []sql.Type{types.Int8, types.Uint8, types.Int24, types.Int64, types.Uint64, types.Float32, types.Float64, types.Year,
			types.MustCreateColumnDecimalType(5, 2), types.MustCreateColumnDecimalType(18, 3), types.MustCreateColumnDecimalType(30, 2)}},
		{texts, []sql.Type{types.MustCreateString(sqltypes.VarChar, 3, sql.Collation_Default), types.MustCreateString(sqltypes.Char, 3, sql.Collation_latin1_bin),
			types.MustCreateBinary(sqltypes.Binary, 3)}},
		{times, []sql.Type{types.Timestamp, types.Datetime, types.Date}},
	} {
		for _, sqlType := range c.types {
			stored, err := coltype.Of(sqlType)
			require.NoError(t, err)
			rapid.Check(t, func(t *rapid.T) {
				field := newFieldValue("c", stored)
				for _, text := range rapid.SliceOfN(c.spellings, 20, 20).Draw(t, "fields") {
					if got, ok := field.cell(ctx, []byte(text), zone); ok {
						want, ok := field.slowCell(ctx, []byte(text), zone)
						require.True(t, ok, "%s takes %q", sqlType, text)
						require.Equal(t, want.Bits, got.Bits, "%q as %s", text, sqlType)
						require.Equal(t, string(want.Bytes()), string(got.Bytes()), "%q as %s", text, sqlType)
					}
				}
			})
		}
	}
}
