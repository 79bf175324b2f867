package main

import (
	"io"
	stdlog "log"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/sirupsen/logrus"
	"golang.org/x/term"
)

type logFlags struct {
	LogLevel  string `group:"Logging" enum:"debug,info,warn,error" default:"info" help:"One of ${enum}."`
	LogFormat string `group:"Logging" enum:"auto,console,json" default:"auto" help:"console or json. auto is console on a terminal."`

	LongQueryTime period `group:"Logging" default:"10s" help:"Time from which a statement is logged as slow."`
}

// logger returns the process's one log, and sends the libraries' messages there too.
func (f logFlags) logger() zerolog.Logger {
	var out io.Writer = os.Stderr
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	if f.LogFormat == "console" || f.LogFormat == "auto" && onTerminal {
		out = zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.DateTime, NoColor: !onTerminal}
	}
	zerolog.TimeFieldFormat = time.RFC3339Nano
	level, _ := zerolog.ParseLevel(f.LogLevel) // the flag allows only known ones
	log := zerolog.New(zerolog.SyncWriter(out)).Level(level).With().Timestamp().Logger()

	logrus.SetOutput(io.Discard)
	logrus.SetLevel(logrus.WarnLevel) // below that it logs statements, passwords and all
	logrus.AddHook(engineLog{log})
	stdlog.SetFlags(0)
	stdlog.SetOutput(log.With().Str("level", "warn").Logger())
	return log
}

// errorLog is for a command that opens a store and does not serve.
func errorLog() zerolog.Logger { return logFlags{LogLevel: "error", LogFormat: "console"}.logger() }

// engineLog takes go-mysql-server's messages.
type engineLog struct{ log zerolog.Logger }

func (engineLog) Levels() []logrus.Level { return logrus.AllLevels }

func (l engineLog) Fire(entry *logrus.Entry) error {
	l.log.Warn().Str("from", "go-mysql-server").Msg(entry.Message)
	return nil
}
