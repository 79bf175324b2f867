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
	logged   bool // without a terminal, progress is a line of output now and then
	step     string
	next     time.Time
	shown    bool
}

const statusInterval, loggedInterval = 100 * time.Millisecond, 5 * time.Second

func newStatusLine(terminal *os.File, output io.Writer) *statusLine {
	if !term.IsTerminal(int(terminal.Fd())) {
		terminal = nil
	}
	return &statusLine{terminal: terminal, output: output}
}

func newLoggedStatusLine(output *os.File) *statusLine {
	s := newStatusLine(output, output)
	s.logged = true
	return s
}

func (s *statusLine) show(step, file string, done float64) {
	s.showAmount(step, file, fmt.Sprintf("%.0f%%", 100*done))
}

func (s *statusLine) showAmount(step, file, amount string) {
	switch now := time.Now(); {
	case step == s.step && now.Before(s.next):
	case s.terminal != nil:
		fmt.Fprintf(s.terminal, "\r\x1b[K%.40s: %s, %s", filepath.Base(file), step, amount)
		s.step, s.next, s.shown = step, now.Add(statusInterval), true
	case s.logged:
		fmt.Fprintf(s.output, "%s: %s, %s\n", filepath.Base(file), step, amount)
		s.step, s.next = step, now.Add(loggedInterval)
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
