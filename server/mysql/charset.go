package mysql

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/server/wire"
	syntax "github.com/cqsql/cqsql/sql"
)

// charset converts between a client's text and the server's, which is UTF-8.
// A client's character set is either UTF-8 too, or has one byte to a character.
type charset sql.CharacterSetID

// collationOf returns the collation that a client logs in with. Like MySQL, it takes one that it does not know for the default.
func collationOf(number uint16) sql.CollationID {
	known := sql.NewCollationsIterator()
	for c, more := known.Next(); more; c, more = known.Next() {
		if uint16(c.ID) == number {
			return c.ID
		}
	}
	return wire.CharsetUTF8MB4
}

func (c charset) converts() bool {
	id := sql.CharacterSetID(c)
	return id != sql.CharacterSet_utf8mb4 && id != sql.CharacterSet_utf8mb3 && id != sql.CharacterSet_binary
}

func (c charset) decode(text string) (string, error) {
	if !c.converts() {
		return text, nil
	}
	decoded, ok := sql.CharacterSetID(c).Encoder().Decode([]byte(text))
	if !ok {
		return "", sqlerr.New(sqlerr.InvalidCharacters, "Invalid %s character string: set the client's character set to the one that it sends", sql.CharacterSetID(c))
	}
	return string(decoded), nil
}

// decodeSQL spares the strings that name a character set of their own, as _binary'...' does.
func (c charset) decodeSQL(text string, mode syntax.Mode) (string, error) {
	if !c.converts() {
		return text, nil
	}
	var whole strings.Builder
	lexer, done := syntax.NewLexer(text, mode), 0
	for before, token := (syntax.Token{}), lexer.Next(); ; before, token = token, lexer.Next() {
		if token.Kind != syntax.EOF && (token.Kind != syntax.String || !isIntroducer(before)) {
			continue
		}
		decoded, err := c.decode(text[done:token.Start])
		whole.WriteString(decoded)
		whole.WriteString(token.Text)
		if done = token.End; err != nil || token.Kind == syntax.EOF {
			return whole.String(), err
		}
	}
}

func isIntroducer(token syntax.Token) bool {
	name, ok := strings.CutPrefix(token.Text, "_")
	if !ok || name == "" || token.Kind != syntax.Word {
		return false
	}
	_, err := sql.ParseCharacterSet(strings.ToLower(name))
	return err == nil
}

// encode gives a question mark for each character that the client lacks, as MySQL does.
func (c charset) encode(text []byte) []byte {
	if !c.converts() {
		return text
	}
	encoder, encoded := sql.CharacterSetID(c).Encoder(), make([]byte, 0, len(text))
	for len(text) > 0 {
		_, size := utf8.DecodeRune(text)
		character, ok := encoder.EncodeRune(text[:size])
		if !ok {
			character = []byte("?")
		}
		encoded, text = append(encoded, character...), text[size:]
	}
	return encoded
}

func (c charset) encodeString(text string) string {
	if !c.converts() {
		return text
	}
	return string(c.encode([]byte(text)))
}

func (c charset) encodeError(err error) error {
	if err == nil || !c.converts() {
		return err
	}
	encoded := *sqlerr.From(err)
	encoded.Message = c.encodeString(encoded.Message)
	return &encoded
}

// describe returns the columns of a result as they are sent, in character_set_results.
func (s *sink) describe(schema sql.Schema, origins []plan.Origin) []wire.Column {
	collation := s.collation // which the client is sure to know
	if results := s.session.Charsets().Results; results == sql.CharacterSet_binary {
		collation = wire.CharsetUTF8MB4
	} else if results != collation.CharacterSet() {
		collation = results.DefaultCollation()
	}
	columns := describe(schema, origins)
	for i := range columns {
		column := &columns[i]
		for _, name := range [...]*string{&column.Schema, &column.Table, &column.OrgTable, &column.Name, &column.OrgName} {
			*name = s.output().encodeString(*name)
		}
		if column.Charset == wire.CharsetBinary {
			continue
		}
		if column.Charset = uint16(collation); column.Length < math.MaxUint32 {
			column.Length = column.Length / utf8.UTFMax * uint32(collation.CharacterSet().MaxLength())
		}
	}
	return columns
}
