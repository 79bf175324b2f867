package chunk

import (
	"bytes"
	"sort"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
)

// finder looks for keys in the chunks of a directory. It is for one goroutine, and is quickest for keys that come in order.
type finder struct {
	from      *source
	directory *Directory
	places    []place // one for each run
	cells     []codec.Cell
	ranks     []uint64
}

// place is the row that was last looked at in a run.
type place struct {
	keyed
	row int
}

func (s *source) finder(d *Directory) *finder { return &finder{from: s, directory: d} }

// find returns nil if no chunk has a key.
func (f *finder) find(key []byte) (*place, error) {
	if f.directory.Runs() == 0 || !f.rank(key) {
		return nil, nil
	}
	for i, r := range f.directory.runs {
		if !f.isWithin(func(part int) column.Bounds { return r.ranks[part] }) {
			continue
		}
		p, err := f.enter(i, key)
		if err != nil {
			return nil, err
		}
		if p == nil {
			continue
		}
		if p.row = p.search(key, p.row); p.row < p.Rows && p.compare(p.row, key) == 0 {
			return p, nil
		}
	}
	return nil, nil
}

// rank takes a key apart. Its time alone rules out most chunks whose range it is in.
func (f *finder) rank(key []byte) bool {
	shape := f.directory.runs[0].chunks[0].Shape
	if f.cells == nil {
		f.cells, f.ranks, f.places = make([]codec.Cell, len(shape.Key)), make([]uint64, len(shape.Key)), make([]place, len(f.directory.runs))
	}
	_, ok := shape.CutKey(f.cells, key[codec.SpacePrefixLen:])
	for part, cell := range f.cells {
		f.ranks[part] = shape.Order(shape.Key[part].Column).Rank(cell.Bits)
	}
	return ok
}

func (f *finder) isWithin(bounds func(part int) column.Bounds) bool {
	for part, rank := range f.ranks {
		if b := bounds(part); rank < b.Least || rank > b.Greatest {
			return false
		}
	}
	return true
}

// enter returns nil unless a chunk of a run may have a key.
func (f *finder) enter(run int, key []byte) (*place, error) {
	p, chunks := &f.places[run], f.directory.runs[run].chunks
	if p.Open != nil && bytes.Compare(p.First, key) <= 0 && bytes.Compare(key, p.Last) <= 0 {
		return p, nil
	}
	at := sort.Search(len(chunks), func(i int) bool { return bytes.Compare(chunks[i].Last, key) >= 0 })
	if at == len(chunks) || bytes.Compare(chunks[at].First, key) > 0 || !f.isWithin(chunks[at].ranksOf) {
		return nil, nil
	}
	p.row = -1
	return p, p.turnTo(f.from.open(chunks[at]))
}

// value returns what a chunk has under a key, or nil.
func (f *finder) value(key []byte) ([]byte, error) {
	p, err := f.find(key)
	if p == nil || err != nil {
		return nil, err
	}
	if err := p.LoadAll(); err != nil {
		return nil, err
	}
	return p.reader.Value(make([]byte, 0, p.Unpacked/p.Rows), p.row), nil
}
