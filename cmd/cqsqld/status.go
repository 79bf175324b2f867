package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/term"
)

// statusLine shows progress on one line of a terminal, and takes it away before other output.
type statusLine struct {
	terminal *os.File // nil if there is none
	output   io.Writer
	next     time.Time
	shown    bool
}

const statusInterval = 100 * time.Millisecond

func newStatusLine(terminal *os.File, output io.Writer) *statusLine {
	if !term.IsTerminal(int(terminal.Fd())) {
		terminal = nil
	}
	return &statusLine{terminal: terminal, output: output}
}

func (s *statusLine) show(step, file string, done float64) {
	if now := time.Now(); s.terminal != nil && now.After(s.next) {
		fmt.Fprintf(s.terminal, "\r\x1b[K%.40s: %s, %.0f%%", filepath.Base(file), step, 100*done)
		s.next, s.shown = now.Add(statusInterval), true
	}
}

func (s *statusLine) clear() {
	if s.shown {
		fmt.Fprint(s.terminal, "\r\x1b[K")
		s.shown = false
	}
}

func (s *statusLine) Write(p []byte) (int, error) {
	s.clear()
	return s.output.Write(p)
}
