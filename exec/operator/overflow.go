package operator

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

// overflow takes the rows whose keys came after a hash table was full, and gives one row for each key. It sorts
// them by key to fold them, and the results by where their keys first came. So they are what the table would
// have given, in the same order, which a DISTINCT above an ORDER BY must keep.
type overflow struct {
	folder         folder
	byKey, byPlace *spill.Sorter
	seed           maphash.Seed
	added          uint64
	folded         bool
	key, value     []byte
}

// folder makes one row of those that share a key.
type folder interface {
	foldFirst(ctx *sql.Context, row sql.Row) error
	foldNext(ctx *sql.Context, row sql.Row) error
	endFold(ctx *sql.Context) (sql.Row, error)
}

const placeSize = 8

func newOverflow(ctx *sql.Context, f folder) *overflow {
	return &overflow{folder: f, byKey: spill.NewSorter(ctx), byPlace: spill.NewSorter(ctx), seed: maphash.MakeSeed()}
}

func (o *overflow) add(ctx *sql.Context, key []byte, row sql.Row) (err error) {
	// Any order will do, and keys often start alike.
	o.key = append(binary.BigEndian.AppendUint64(o.key[:0], maphash.Bytes(o.seed, key)), key...)
	if o.value, err = coltype.PackList(ctx, binary.BigEndian.AppendUint64(o.value[:0], o.added), row); err != nil {
		return err
	}
	o.added++
	return o.byKey.Add(ctx, o.key, o.value)
}

// next returns the rows, once all have been added. A nil overflow has none.
func (o *overflow) next(ctx *sql.Context) (sql.Row, error) {
	if o == nil {
		return nil, io.EOF
	}
	if !o.folded {
		if err := o.fold(ctx); err != nil {
			return nil, err
		}
		o.byKey.Close()
		o.folded = true
	}
	record, err := o.byPlace.Next(ctx)
	if err != nil {
		o.close()
		return nil, err
	}
	return new(coltype.Packed(record.Value)).List(ctx)
}

func (o *overflow) fold(ctx *sql.Context) error {
	record, err := o.byKey.Next(ctx)
	for err == nil {
		place := [placeSize]byte(record.Value)
		o.key = append(o.key[:0], record.Key...)
		for take := o.folder.foldFirst; err == nil && bytes.Equal(record.Key, o.key); take = o.folder.foldNext {
			row, rowErr := new(coltype.Packed(record.Value[placeSize:])).List(ctx)
			if rowErr == nil {
				rowErr = take(ctx, row)
			}
			if rowErr != nil {
				return rowErr
			}
			record, err = o.byKey.Next(ctx)
		}
		if err := o.keepResult(ctx, place); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (o *overflow) keepResult(ctx *sql.Context, place [placeSize]byte) error {
	row, err := o.folder.endFold(ctx)
	if err != nil {
		return err
	}
	if o.value, err = coltype.PackList(ctx, o.value[:0], row); err != nil {
		return err
	}
	return o.byPlace.Add(ctx, place[:], o.value)
}

func (o *overflow) close() {
	if o != nil {
		o.byKey.Close()
		o.byPlace.Close()
	}
}
