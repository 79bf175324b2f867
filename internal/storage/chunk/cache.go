package chunk

import (
	"sync"
	"sync/atomic"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
)

// cache keeps parsed columns, and the directory that each space last had. It is safe for concurrent use. Nil keeps nothing.
//
// It evicts in the map's order, sparing once what has been used. That is as good as random, so
// a scan that is somewhat larger than the cache still finds most of itself there.
type cache struct {
	limit int64

	mu    sync.RWMutex
	items map[columnID]*item
	size  int64
}

type columnID struct {
	ID
	column int // or -1 for a directory, whose origin is its space
}

func directoryID(space codec.SpaceID) columnID { return columnID{ID{origin: token(space)}, -1} }

type item struct {
	column    *column.Column
	directory *Directory
	size      int64
	isUsed    atomic.Bool
}

var noItem item

func (c *cache) find(id columnID) *item {
	if c == nil {
		return &noItem
	}
	c.mu.RLock()
	found := c.items[id]
	c.mu.RUnlock()
	if found == nil {
		return &noItem
	}
	if !found.isUsed.Load() {
		found.isUsed.Store(true)
	}
	return found
}

func (c *cache) column(id columnID) *column.Column { return c.find(id).column }
func (c *cache) directory(space codec.SpaceID) *Directory {
	return c.find(directoryID(space)).directory
}

func (c *cache) keepColumn(id columnID, parsed *column.Column) {
	c.keep(id, &item{column: parsed, size: int64(parsed.Size())})
}

func (c *cache) keep(id columnID, fresh *item) {
	if c == nil || fresh.size > c.limit/2 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.remove(id); c.size+fresh.size > c.limit; {
		for other, old := range c.items {
			if c.size+fresh.size <= c.limit {
				break
			}
			if !old.isUsed.Swap(false) {
				c.remove(other)
			}
		}
	}
	c.items[id], c.size = fresh, c.size+fresh.size
}

// remove needs the mutex.
func (c *cache) remove(id columnID) {
	if old := c.items[id]; old != nil {
		c.size -= old.size
		delete(c.items, id)
	}
}

// keepDirectory also lets go of the columns that only the one before it had.
func (c *cache) keepDirectory(space codec.SpaceID, d *Directory) {
	const perChunk, perColumn = 192, 24
	if c == nil {
		return
	}
	var size int64
	kept, old := map[ID]bool{}, c.directory(space)
	for _, r := range d.all() {
		first := r.chunks[0]
		size += int64(len(r.chunks) * (perChunk + 2*len(first.First) + perColumn*len(first.Summaries)))
		for i := 0; old != nil && old.run(r.id) != r && i < len(r.chunks); i++ {
			kept[r.chunks[i].ID] = true
		}
	}
	c.keep(directoryID(space), &item{directory: d, size: size})
	c.mu.Lock()
	defer c.mu.Unlock()
	if d == nil {
		c.remove(directoryID(space))
	}
	for _, r := range old.all() {
		for i := 0; d.run(r.id) != r && i < len(r.chunks); i++ {
			for at := 0; !kept[r.chunks[i].ID] && at < len(r.chunks[i].Forms); at++ {
				c.remove(columnID{r.chunks[i].ID, at})
			}
		}
	}
}
