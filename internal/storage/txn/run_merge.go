package txn

import (
	"bytes"
	"cmp"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// runMerge walks several runs as one. Forward, a key's newest version comes first, and backward last.
type runMerge struct {
	all   []runCursor
	heads []*runCursor // a heap of those that are valid
	step  int
	// truncations are the buffer's, when a cursor chose the runs.
	truncations uint64
}

// mergeOf leaves out the runs that have no version below limit.
func mergeOf(runs []*run, span store.Span, backward bool, limit ref) *runMerge {
	m := &runMerge{step: 1}
	if backward {
		m.step = -1
	}
	for _, r := range runs {
		if r.first < limit {
			m.all = append(m.all, runCursor{run: r, span: span, step: m.step})
		}
	}
	return m
}

func (m *runMerge) valid() bool       { return len(m.heads) > 0 }
func (m *runMerge) version() *version { return m.heads[0].version() }

func (m *runMerge) seek(key []byte) error {
	m.heads = m.heads[:0]
	for i := range m.all {
		if valid, err := m.all[i].seek(key); err != nil {
			return err
		} else if valid {
			m.heads = append(m.heads, &m.all[i])
		}
	}
	for at := len(m.heads)/2 - 1; at >= 0; at-- {
		m.sink(at)
	}
	return nil
}

func (m *runMerge) next() error {
	valid, err := m.heads[0].next()
	if last := len(m.heads) - 1; !valid {
		m.heads[0], m.heads = m.heads[last], m.heads[:last]
	}
	m.sink(0)
	return err
}

func (m *runMerge) each(from []byte, visit func(version) error) error {
	err := m.seek(from)
	for err == nil && m.valid() {
		if err = visit(*m.version()); err == nil {
			err = m.next()
		}
	}
	return err
}

// sink moves a head down the heap to its place.
func (m *runMerge) sink(at int) {
	for child := 2*at + 1; child < len(m.heads); at, child = child, 2*child+1 {
		if child+1 < len(m.heads) && m.isBefore(child+1, child) {
			child++
		}
		if !m.isBefore(child, at) {
			return
		}
		m.heads[at], m.heads[child] = m.heads[child], m.heads[at]
	}
}

func (m *runMerge) isBefore(i, j int) bool {
	a, b := m.heads[i].version(), m.heads[j].version()
	if order := bytes.Compare(a.key, b.key); order != 0 {
		return order*m.step < 0
	}
	return cmp.Compare(b.at, a.at)*m.step < 0
}
