package wire

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The first byte of each command that is served.
const (
	comQuit            = 0x01
	comInitDB          = 0x02
	comQuery           = 0x03
	comFieldList       = 0x04
	comStatistics      = 0x09
	comProcessKill     = 0x0c
	comPing            = 0x0e
	comChangeUser      = 0x11
	comPrepare         = 0x16
	comExecute         = 0x17
	comSendLongData    = 0x18
	comCloseStatement  = 0x19
	comResetStatement  = 0x1a
	comSetOption       = 0x1b
	comFetch           = 0x1c
	comResetConnection = 0x1f
)

var (
	errMalformed      = sqlerr.New(sqlerr.MalformedPacket, "Malformed communication packet.")
	errUnknownCommand = sqlerr.New(sqlerr.UnknownCommand, "Unknown command")
)

// dispatch runs a command. One that succeeds and writes nothing is answered with OK.
func (c *Conn) dispatch(payload []byte) error {
	if len(payload) == 0 {
		return errUnknownCommand
	}
	c.server.commands.Add(1)
	args := decoder{rest: payload[1:]}
	switch payload[0] {
	case comQuery:
		return c.session.Query(c.ctx, string(args.rest), &c.results)
	case comPrepare:
		return c.prepare(string(args.rest))
	case comExecute:
		return c.execute(&args)
	case comSendLongData:
		c.takeLongData(&args, c.server.maxPacket())
	case comCloseStatement:
		c.closeStatement(&args)
	case comResetStatement:
		return c.resetStatement(&args)
	case comFetch:
		return c.fetch(&args)
	case comInitDB:
		return c.session.UseDatabase(c.ctx, string(args.rest))
	case comFieldList:
		return c.listFields(&args)
	case comProcessKill:
		return c.kill(&args)
	case comSetOption:
		return c.setOption(&args)
	case comStatistics:
		c.results.bypass()
		c.stream.write([]byte(c.server.statistics()))
	case comResetConnection:
		c.statements.closeAll()
		return c.session.Reset(c.ctx)
	case comChangeUser:
		return c.changeUser(&args)
	case comQuit:
		return fatalError{errQuit}
	case comPing:
	default:
		return errUnknownCommand
	}
	return nil
}

// refuse answers a command of which only the start was kept.
func (c *Conn) refuse(start []byte, reason error) error {
	if start[0] != comSendLongData {
		return reason
	}
	// The client expects no answer until it executes the statement.
	c.results.bypass()
	if s, err := c.statements.find(&decoder{rest: start[1:]}); err == nil {
		c.statements.failLongData(s, reason)
	}
	return nil
}

func packetTooLarge(limit int) error {
	return sqlerr.New(sqlerr.PacketTooLarge, "Got a packet bigger than 'max_allowed_packet' bytes (%d)", limit)
}

func (c *Conn) kill(args *decoder) error {
	id := args.uint(4)
	if args.failed {
		return errMalformed
	}
	return c.session.Query(c.ctx, "KILL "+strconv.FormatUint(id, 10), &c.results)
}

func (c *Conn) setOption(args *decoder) error {
	const multiStatementsOn, multiStatementsOff = 0, 1
	option := args.uint(2)
	if args.failed || option > multiStatementsOff {
		return errUnknownCommand
	}
	c.multiStatements = option == multiStatementsOn
	c.results.bypass()
	c.writeTerminator(terminator{afterRows: true, status: c.status})
	return nil
}

func (c *Conn) listFields(args *decoder) error {
	table := args.terminated()
	wanted, err := likePattern(args.terminated())
	if err != nil {
		return errMalformed
	}
	columns, err := c.session.Fields(c.ctx, table)
	if err != nil {
		return err
	}
	c.results.bypass()
	for _, column := range columns {
		if wanted.MatchString(column.Name) {
			c.stream.write(append(column.appendDefinition(nil), markNull)) // no default value
		}
	}
	c.writeTerminator(terminator{afterRows: true, status: c.status})
	return nil
}

// likePattern compiles a pattern with % and _. An empty one matches anything.
func likePattern(pattern string) (*regexp.Regexp, error) {
	const longest = 256
	if len(pattern) > longest {
		return nil, errMalformed
	}
	if pattern == "" {
		pattern = "%"
	}
	wildcards := strings.NewReplacer(`\\%`, "%", `\\_`, "_", "%", ".*", "_", ".")
	return regexp.Compile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$")
}
