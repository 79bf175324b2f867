package chunk

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Edit is a change of one space's directory. It is for one goroutine.
type Edit struct {
	// To takes the columns of new chunks as they are made, and from Apply the rest.
	To store.Writer

	store     *Store
	space     codec.SpaceID
	directory *Directory
	origin    token
	made      uint32
	added     []*Chunk
	removed   []*Chunk
}

// Edit begins one. It needs the directory only if it changes runs that are there.
func (s *Store) Edit(space codec.SpaceID, d *Directory, to store.Writer) *Edit {
	return &Edit{To: to, store: s, space: space, directory: d, origin: newToken()}
}

// Remove drops a chunk.
func (e *Edit) Remove(c *Chunk) { e.removed = append(e.removed, c) }

// Apply writes the entries, and returns guards that must hold for them to land.
func (e *Edit) Apply() (guards []store.Guard, err error) {
	if len(e.added)+len(e.removed) == 0 {
		return nil, nil
	}
	put := func(key, content []byte) { err = cmp.Or(err, e.To.Put(key, seal(key, content))) }
	put(keyOf(e.space, versionKind), newToken().append(nil))
	growth, kept := map[token]int{}, map[ID]bool{}
	for _, c := range e.added {
		growth[c.run]++
		kept[c.ID] = true
		put(entryKey(e.space, c.run, c.ID), c.encode())
	}
	for _, c := range e.removed {
		growth[c.run]--
		err = cmp.Or(err, e.To.Delete(entryKey(e.space, c.run, c.ID)))
		for at := 0; !kept[c.ID] && at < len(c.Forms); at++ {
			err = cmp.Or(err, e.To.Delete(columnKey(e.space, c.ID, at)))
		}
	}
	for id, chunks := range growth {
		key := id.append(keyOf(e.space, headKind))
		if r := e.directory.run(id); r != nil {
			chunks, guards = chunks+len(r.chunks), append(guards, store.Guard{Key: key, Value: r.head, Present: true})
		}
		if chunks > 0 {
			put(key, encodeHead(chunks))
		} else {
			err = cmp.Or(err, e.To.Delete(key))
		}
	}
	return guards, err
}

// Packer makes chunks for one run, of keys that ascend and that no other chunk has once the edit lands. Flush must come last.
type Packer struct {
	// Packed, if set, is shown the columns of each chunk.
	Packed func(rows int, columns [][]byte) error

	edit        *Edit
	run         token
	builder     *column.Builder
	first, last []byte
	copied      keyed
}

// Packer returns one for a new run.
func (e *Edit) Packer(shape *column.Shape) *Packer { return e.packer(shape, newToken()) }

// Replace drops a chunk, and returns what packs the rows that take its place.
func (e *Edit) Replace(c *Chunk, shape *column.Shape) *Packer {
	e.Remove(c)
	return e.packer(shape, c.run)
}

func (e *Edit) packer(shape *column.Shape, run token) *Packer {
	return &Packer{edit: e, run: run, builder: column.NewBuilder(shape)}
}

// Put copies a key and its value.
func (p *Packer) Put(key, value []byte) error {
	if !p.builder.Add(key[codec.SpacePrefixLen:], value) {
		return fmt.Errorf("%w: what is under key %x does not fit that", codec.ErrCorrupt, key)
	}
	if p.last = append(p.last[:0], key...); p.first == nil {
		p.first = bytes.Clone(key)
	}
	return p.flushIfFull()
}

// Copy takes some rows of a chunk. Those of another shape go through convert.
func (p *Packer) Copy(from *Open, rows column.Rows, convert func(value []byte) ([]byte, error)) error {
	if err := cmp.Or(from.LoadAll(), p.copied.turnTo(from)); err != nil {
		return err
	}
	var key, buffer []byte
	for ; rows.From < rows.To && !from.Equal(p.builder.Shape); rows.From++ {
		key, buffer = p.copied.key(key, rows.From), p.copied.reader.Value(buffer, rows.From)
		value, err := convert(buffer)
		if err == nil {
			err = p.Put(key, value)
		}
		if err != nil {
			return err
		}
	}
	for rows.From < rows.To {
		end := min(rows.To, rows.From+p.edit.store.Rows-p.builder.Rows)
		if p.last = p.copied.key(p.last, end-1); p.first == nil {
			p.first = p.copied.key(nil, rows.From)
		}
		p.builder.Copy(&from.Block, column.Rows{From: rows.From, To: end}, from.Unpacked/from.Rows)
		if err := p.flushIfFull(); err != nil {
			return err
		}
		rows.From = end
	}
	return nil
}

// move takes over a whole chunk of another run, which has been removed from that.
func (p *Packer) move(c *Chunk) error {
	err, moved := p.Flush(), *c
	moved.run = p.run
	p.edit.added = append(p.edit.added, &moved)
	return err
}

func (p *Packer) flushIfFull() error {
	if p.builder.Rows < p.edit.store.Rows && !p.builder.IsHeavy() {
		return nil
	}
	return p.Flush()
}

// Flush ends the chunk that it is making, if there is one.
func (p *Packer) Flush() (err error) {
	e, b := p.edit, p.builder
	if b.Rows == 0 {
		return nil
	}
	c := &Chunk{Shape: b.Shape, ID: ID{e.origin, e.made}, Rows: b.Rows, First: p.first, Last: bytes.Clone(p.last), Unpacked: b.Bytes, run: p.run}
	e.made, e.added, p.first = e.made+1, append(e.added, c), nil
	var columns [][]byte
	columns, c.Summaries = b.Encode()
	for at := 0; at < len(columns) && err == nil; at++ {
		key := columnKey(e.space, c.ID, at)
		value := seal(key, columns[at])
		c.Bytes, err = c.Bytes+len(key)+len(value), e.To.Put(key, value)
	}
	if p.Packed != nil && err == nil {
		err = p.Packed(c.Rows, columns)
	}
	return err
}

// BatchWriter is a store.Writer for an Edit, whose bytes it keeps.
type BatchWriter struct {
	store.Batch
	Size int
}

// Put implements store.Writer.
func (w *BatchWriter) Put(key, value []byte) error {
	w.Batch.Put(key, value)
	w.Size += len(key) + len(value)
	return nil
}

// Delete implements store.Writer.
func (w *BatchWriter) Delete(key []byte) error {
	w.Batch.Delete(key)
	return nil
}
