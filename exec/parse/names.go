package parse

import (
	"strings"
	"unicode/utf8"

	syntax "github.com/cqsql/cqsql/sql"
)

// oddKeyword is a word that MySQL takes as a name and the engine's grammar does not.
type oddKeyword uint8

const (
	neverAName     oddKeyword = iota + 1
	functionName              // a keyword before a parenthesis
	notATableAlias            // a name everywhere else
	notAfterADot              // a table's name only by itself
	compoundUnit              // reserved in MySQL too, but the engine's INTERVAL takes it only as a name
)

var oddKeywords = func() map[string]oddKeyword {
	kinds := map[string]oddKeyword{}
	for kind, words := range map[oddKeyword]string{
		neverAName: `copy encrypted encryption_key_id escape exclusive inplace master_bind next off page_checksum
			page_compressed page_compression_level plan random returning shared sql_cache system_time transactional yes`,
		functionName: `bit_and bit_or bit_xor extract group_concat json_arrayagg json_objectagg now std stddev
			stddev_pop stddev_samp substr substring var_pop var_samp variance vector`,
		notAfterADot: `avg count event max min sum cast position trim`,
		compoundUnit: `year_month day_hour day_minute day_second day_microsecond hour_minute hour_second
			hour_microsecond minute_second minute_microsecond second_microsecond`,
		notATableAlias: `account attribute comment contained execute failed_login_attempts file first format identified
			none password password_lock_time process reload shutdown super versions view`,
	} {
		for word := range strings.FieldsSeq(words) {
			kinds[word] = kind
		}
	}
	return kinds
}()

// needsQuotes reports whether a word is meant as a name that the engine would
// take for a keyword. Before it came the two tokens, the nearer one last.
func needsQuotes(before [2]syntax.Token, word syntax.Token, ahead syntax.Lexer) bool {
	if strings.ContainsFunc(word.Text, func(r rune) bool { return r >= utf8.RuneSelf }) { // its tokenizer knows only ASCII letters
		return word.Kind == syntax.Word || word.Kind == syntax.Identifier && !strings.ContainsAny(word.Text[:1], "`\"")
	}
	kind := oddKeywords[strings.ToLower(word.Text)]
	if kind == 0 || word.Kind == syntax.Identifier { // it follows a dot
		return kind != 0
	}
	next := ahead.Next()
	switch kind {
	case functionName:
		return !next.Is("(") || before[1].Is("TABLE") || before[1].Is("INTO") || before[1].Is("EXISTS")
	case notAfterADot:
		return false
	case compoundUnit:
		return !before[1].Is("(")
	case notATableAlias:
		return (before[0].Is("FROM") || before[0].Is("JOIN") || before[0].Is(".") || before[0].Is(",")) &&
			(before[1].Kind == syntax.Word || before[1].Kind == syntax.Identifier) && endsTable(next)
	}
	return !isOwnKeyword(before, word, next)
}

// isOwnKeyword reports whether a word that is never a name to the engine is in the one place where it is a keyword.
func isOwnKeyword(before [2]syntax.Token, word, next syntax.Token) bool {
	option := before[1]
	if option.Is("=") {
		option = before[0]
	}
	return isOneOf(option, "ALGORITHM LOCK FETCH") || word.Is("ESCAPE") && (next.Kind == syntax.String || next.Kind == syntax.Placeholder)
}

// endsTable reports whether a token can follow a table and its alias.
func endsTable(token syntax.Token) bool {
	return token.Kind == syntax.EOF || isOneOf(token, "; , ) ON USING WHERE JOIN INNER LEFT RIGHT CROSS GROUP ORDER LIMIT UNION SET")
}
