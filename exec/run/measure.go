package run

import (
	"fmt"
	"sync"
	"time"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
)

// measure is what a step has done, with those below it.
type measure struct {
	mu           sync.Mutex
	rows, loops  int64
	parts        int
	elapsed      time.Duration // summed over the cores
	memory, disk int64         // at most
}

// Measure has the program note what each step does. It must come before its first run.
func (p *Program) Measure() { p.measures = map[plan.Node]*measure{} }

// Measured says what a step has done.
func (p *Program) Measured(n plan.Node) string {
	m := p.measures[n]
	if m == nil || m.loops == 0 {
		return "(never run)"
	}
	text := fmt.Sprintf("(actual rows=%d loops=%d time=%.3fms memory=%s spill=%s", m.rows, m.loops, m.elapsed.Seconds()*1000, inKiB(m.memory), inKiB(m.disk))
	if m.parts > 0 {
		text += fmt.Sprintf(" parts=%d", m.parts)
	}
	return text + ")"
}

func inKiB(bytes int64) string {
	if bytes == 0 {
		return "0"
	}
	return fmt.Sprintf("%dKiB", (bytes+1023)>>10)
}

type measured struct {
	operator
	*measure
}

func (f *frame) measured(n plan.Node, op operator) *measured {
	if f.measures[n] == nil {
		f.measures[n] = &measure{}
	}
	return &measured{op, f.measures[n]}
}

// holder is an operator that keeps rows.
type holder interface{ usage() (memory, disk int64) }

func (m *measured) note(started time.Time, rows, loops int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.elapsed, m.rows, m.loops = m.elapsed+time.Since(started), m.rows+int64(rows), m.loops+int64(loops)
	if h, ok := m.operator.(holder); ok {
		memory, disk := h.usage()
		m.memory, m.disk = max(m.memory, memory), max(m.disk, disk)
	}
}

func (m *measured) open() error {
	defer m.note(time.Now(), 0, 1)
	return m.operator.open()
}

func (m *measured) next() (*vector.Batch, error) {
	started := time.Now()
	b, err := m.operator.next()
	if b == nil {
		m.note(started, 0, 0)
	} else {
		m.note(started, len(b.Rows), 0)
	}
	return b, err
}

func (m *measured) split(parts int) ([]operator, error) {
	all, err := splitWith(m.operator, parts, nil, func(part operator) operator { return &measured{part, m.measure} })
	m.parts += len(all)
	return all, err
}
