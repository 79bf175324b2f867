// Package cell reads one value as people and their programs spell it: a number,
// a date, a time of day, a truth value, or a mark that there is none. Where a
// spelling has several readings, the caller says which it wants. It serves the
// importer and is not a supported API.
package cell

import (
	"regexp"
	"slices"
	"strings"
)

// IsMissing reports whether text is a usual way to write that there is no value.
func IsMissing(text string) bool {
	if len(text) > len("undefined") || text != "" && isDigit(text[0]) {
		return text == "0000-00-00" || text == "0000-00-00 00:00:00"
	}
	switch strings.ToLower(text) {
	case "", "na", "n/a", "n.a.", "n/e", "#n/a", "#nv", "<na>", "nan", "nat", "null", "(null)", "none", "nil", "undefined", `\n`, "-", "--", "---", "–", ".", "?":
		return true
	}
	return false
}

// ParseBool reads true and false as spreadsheets write them, in English, German and French.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "wahr", "vrai":
		return true, true
	case "false", "falsch", "faux":
		return false, true
	}
	return false, false
}

var (
	word      = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{L}+`)
	timeWords = strings.Fields(`time times stamp timestamp datetime date day month ts t dt epoch unix unixtime utc at when
		start end from created updated period zeit zeitpunkt zeitstempel uhrzeit datum tag von beginn heure jour horodate
		horodatage début buchung buchungstag valuta wertstellung aika mtu zeitraum fecha hora data ora tijd tid dato 日期 时间 日付 日時 時刻 дата время`)
	lengthWords = strings.Fields("duration elapsed response latency cpu total run wait zone dauer durée id count bytes")
	seriesName  = regexp.MustCompile(`(?:^|[^\pL])(?i:(?:id|series|meter|sensor|device|station|site|host|node|symbol|ticker|channel|location|` +
		`field|measurement|metric|zähler|zählpunkt|compteur|mpan)[ _-]?(?:id|name|no|nr|number|nummer|code)?)\.?$|\p{Ll}I[dD]$`)
)

// NamesTime reports whether a column's name suggests a point in time.
func NamesTime(name string) bool {
	isCompound := strings.Contains(strings.ToLower(name), "datum") // Belegdatum, Transactiedatum
	return (isCompound || hasWord(name, timeWords)) && !hasWord(name, lengthWords)
}

// NamesSeries reports whether a column's name suggests that it says whose reading a row is.
func NamesSeries(name string) bool { return seriesName.MatchString(name) }

// NamesPartOfDay reports whether a column's name suggests that it numbers the rows of a day.
func NamesPartOfDay(name string) bool {
	return hasWord(name, []string{"hour", "minute", "period", "interval", "stunde", "heure", "hora", "ora", "uur"})
}

func hasWord(name string, words []string) bool {
	return slices.ContainsFunc(word.FindAllString(name, -1), func(w string) bool { return slices.Contains(words, strings.ToLower(w)) })
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// cutDigits splits text after its leading digits.
func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// value reads a few digits.
func value(digits string) (n int) {
	for i := range len(digits) {
		n = 10*n + int(digits[i]-'0')
	}
	return n
}

// cutAnyPrefix removes the first of the prefixes that text has, and returns it.
func cutAnyPrefix(text string, prefixes ...string) (prefix, rest string) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return prefix, rest
		}
	}
	return "", text
}

// skipSpaces also skips those that do not break, which French numbers and American clocks have.
func skipSpaces(text string) string {
	if text == "" || text[0] > ' ' && text[0] < 0x80 {
		return text
	}
	return strings.TrimLeft(text, " \u00a0\u202f")
}
