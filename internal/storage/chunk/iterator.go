package chunk

import (
	"cmp"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// iterator gives a cursor's rows one by one. It makes a settled row's key or value only when asked for that.
type iterator struct {
	*Cursor
	row        int
	isSettled  bool
	reader     column.Reader
	key, value []byte
	hasKey     bool
	hasValue   bool
}

func (it *iterator) Next() bool {
	if it.hasKey, it.hasValue = false, false; it.isSettled && it.err == nil {
		if it.row++; it.selection.Backward {
			it.row -= 2
		}
		if it.row >= it.From && it.row < it.To {
			return true
		}
	}
	if it.isSettled = false; !it.Cursor.Next() {
		return false
	}
	if it.Chunk == nil {
		return true
	}
	if it.isSettled, it.row = true, it.From; it.selection.Backward {
		it.row = it.To - 1
	}
	if it.reader.Block() != &it.Chunk.Block {
		it.reader.Reset(&it.Chunk.Block)
		it.err = it.Chunk.Load(it.Chunk.KeyColumns()...)
	}
	return it.err == nil
}

func (it *iterator) Seek(key []byte) bool {
	it.isSettled = false
	it.Cursor.Seek(key)
	return it.Next()
}

func (it *iterator) Key() []byte {
	if !it.isSettled {
		return it.Stretch.Key
	}
	if !it.hasKey {
		it.key, it.hasKey = it.reader.AppendKey(append(it.key[:0], it.Chunk.First[:codec.SpacePrefixLen]...), it.row), true
	}
	return it.key
}

func (it *iterator) Value() []byte {
	if !it.isSettled {
		return it.Stretch.Value
	}
	if !it.hasValue {
		if it.err = cmp.Or(it.err, it.Chunk.LoadAll()); it.err != nil {
			return nil
		}
		it.value, it.hasValue = it.reader.Value(it.value, it.row), true
	}
	return it.value
}

// looseIterator passes over tombstones, in a space that has no chunks.
type looseIterator struct{ store.Iterator }

func (it looseIterator) Next() bool           { return it.settle(it.Iterator.Next()) }
func (it looseIterator) Seek(key []byte) bool { return it.settle(it.Iterator.Seek(key)) }

func (it looseIterator) settle(valid bool) bool {
	for valid && len(it.Value()) == 0 {
		valid = it.Iterator.Next()
	}
	return valid
}
