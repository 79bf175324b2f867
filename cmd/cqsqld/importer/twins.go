package importer

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
)

// maxHashes bounds the memory of a search for equal keys, at 8 bytes each. More rows take more readings.
const maxHashes = 16 << 20

// place is a row of a file.
type place struct {
	source *source
	sheet.Row
}

func (p place) text(c *column) string { return p.Cells[p.source.fieldFor(c).at].Text }

// twins are two rows with the same key.
type twins [2]place

func (t *twins) String() string {
	if t[0].source == t[1].source {
		return fmt.Sprintf("Lines %d and %d of %s", t[0].Line, t[1].Line, t[0].source.Name)
	}
	return fmt.Sprintf("Line %d of %s and line %d of %s", t[0].Line, t[0].source.Name, t[1].Line, t[1].source.Name)
}

// keyScan reads the hashes of a key. Two keys with one hash would only cost the table a longer key, or its key.
type keyScan struct {
	*job
	key        []*column
	seriesOpen bool
	seed       maphash.Seed
}

// findTwins returns two rows that have the same key, or nil.
func (j *job) findTwins(ctx context.Context, key []*column, seriesOpen bool) (*twins, error) {
	j.step = "looking for a key"
	scan := keyScan{j, key, seriesOpen, maphash.MakeSeed()}
	shares := uint64(j.rowCount()/maxHashes + 1)
	for share := range shares {
		repeats, err := scan.repeats(ctx, share, shares)
		if err != nil {
			return nil, err
		}
		if len(repeats) > 0 {
			return scan.firstTwins(ctx, repeats)
		}
	}
	return nil, nil
}

// repeats returns some hashes that come twice, among one share of all hashes.
func (k keyScan) repeats(ctx context.Context, share, shares uint64) (repeats []uint64, err error) {
	const firstLook, enough = 1 << 12, 1 << 12
	hashes := make([]uint64, 0, uint64(k.rowCount())/shares*101/100)
	look := func() {
		slices.Sort(hashes)
		for i := 1; i < len(hashes) && len(repeats) < enough; i++ {
			if hashes[i] == hashes[i-1] {
				repeats = append(repeats, hashes[i])
			}
		}
	}
	nextLook := firstLook // a wrong key mostly shows early
	err = k.each(ctx, func(hash uint64, _ place) bool {
		if hash%shares == share {
			if hashes = append(hashes, hash); len(hashes) == nextLook {
				look()
				nextLook *= 8
			}
		}
		return repeats == nil
	})
	if repeats == nil {
		look()
	}
	return repeats, err
}

func (k keyScan) firstTwins(ctx context.Context, repeats []uint64) (found *twins, err error) {
	seen := map[uint64]place{}
	err = k.each(ctx, func(hash uint64, row place) bool {
		if _, repeated := slices.BinarySearch(repeats, hash); repeated {
			row.Cells = slices.Clone(row.Cells)
			if first, ok := seen[hash]; ok {
				found = &twins{first, row}
			}
			seen[hash] = row
		}
		return found == nil
	})
	return found, err
}

// each visits the rows of all the files, until visit returns false.
func (k keyScan) each(ctx context.Context, visit func(hash uint64, row place) bool) (err error) {
	var line []byte
	for _, s := range k.sources {
		fields := slices.DeleteFunc(s.loaded(), func(f *field) bool { return !slices.Contains(k.key, f.column) })
		slices.SortFunc(fields, func(a, b *field) int { return slices.Index(k.key, a.column) - slices.Index(k.key, b.column) })
		convert, rows := k.newConverter(s, fields), s.Rows(ctx)
		for convert.seriesOpen = k.seriesOpen; len(fields) > 0 && rows.Next(); {
			if line, err = convert.appendRow(line[:0], rows.Row); errors.Is(err, errOrderOpen) {
				continue
			}
			if err != nil || !visit(maphash.Bytes(k.seed, line), place{s, rows.Row}) {
				return err
			}
		}
		if rows.Err() != nil {
			return rows.Err()
		}
	}
	return nil
}

func (j *job) rowCount() (rows int64) {
	for _, s := range j.sources {
		rows += s.rows
	}
	return rows
}
