package frontend

import (
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/lineage"
	"github.com/cqsql/cqsql/exec/wire"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// charset converts between a client's text and the server's, which is UTF-8.
// A client's character set is either UTF-8 too, or has one byte to a character.
type charset sql.CharacterSetID

// charsetOf returns the character set of the collation that a client logs in with.
func charsetOf(collation uint16) sql.CharacterSetID {
	for known := sql.NewCollationsIterator(); ; {
		if c, ok := known.Next(); !ok {
			return sql.CharacterSet_utf8mb4 // as MySQL does with a number that it does not know
		} else if uint16(c.ID) == collation {
			return c.CharacterSet
		}
	}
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

func (c charset) encodeString(text string) string { return string(c.encode([]byte(text))) }

func (c charset) encodeError(err error) error {
	if err == nil || !c.converts() {
		return err
	}
	encoded := *sqlerr.From(err)
	encoded.Message = c.encodeString(encoded.Message)
	return &encoded
}

// describe returns the columns of a result that is sent in this character set.
func (c charset) describe(schema sql.Schema, origins []lineage.Origin) []wire.Column {
	columns := describe(schema, origins)
	if !c.converts() {
		return columns
	}
	for i := range columns {
		column := &columns[i]
		for _, name := range []*string{&column.Schema, &column.Table, &column.OrgTable, &column.Name, &column.OrgName} {
			*name = c.encodeString(*name)
		}
		if column.Charset != wire.CharsetBinary {
			column.Charset, column.Length = uint16(sql.CharacterSetID(c).DefaultCollation()), column.Length/utf8.UTFMax
		}
	}
	return columns
}
