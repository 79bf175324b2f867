package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/cqsql/cqsql/cmd/cqsqld/check"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
)

type checkCommand struct {
	DataDir string `placeholder:"DIR" default:"./cqsql-data" help:"Folder of the embedded store, which no server may have open. Default: ${default}."`
}

func (c *checkCommand) Run(ctx context.Context) error {
	if !pebble.Exists(c.DataDir) {
		return fmt.Errorf("there is no store in %s (--data-dir)", c.DataDir)
	}
	s, err := pebble.Open(c.DataDir, pebble.Options{ReadOnly: true, Log: errorLog()})
	if errors.Is(err, pebble.ErrInUse) {
		return fmt.Errorf("%w: stop the server, or run CHECK TABLE on it", err)
	} else if err != nil {
		return err
	}
	defer s.Close()
	damaged := 0
	err = check.Store(ctx, s, func(f check.Finding) {
		verdict := "ok     "
		if f.Fault != nil {
			damaged++
			verdict, f.Detail = "DAMAGED", f.Fault.Error()
		}
		fmt.Println(verdict, printable(strings.TrimSuffix(f.Part+": "+f.Detail, ": ")))
	})
	switch {
	case err != nil:
		return err
	case damaged > 0:
		return fmt.Errorf("the store in %s is damaged: restore a backup, or if only an index is at fault, drop it and create it again", c.DataDir)
	}
	_, err = fmt.Printf("The store in %s is sound.\n", c.DataDir)
	return err
}

// printable keeps a name from steering the terminal.
func printable(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return quoted[1 : len(quoted)-1]
}
