package wallclock

import (
	"strings"
	"time"
)

// Text is a date and time as SQL text spells it.
type Text struct {
	Wall      time.Time     // the fields as written, rounded to microseconds
	Offset    time.Duration // east of UTC
	HasOffset bool
	IsZero    bool // 0000-00-00
}

// In returns the reading that the text stands for in a zone.
func (t Text) In(z *Zone) time.Time {
	if !t.HasOffset {
		return t.Wall
	}
	return z.Wall(t.Wall.Add(-t.Offset).UnixMicro())
}

// Parse reads the spellings that MySQL accepts: fields joined by any punctuation
// or by nothing, a two-digit year, a time that stops after any field, and an
// offset or Z. Unlike the engine's own parser it never drops a part that it
// cannot read, and refuses dates that do not exist.
func Parse(text string) (Text, bool) {
	if wall, ok := parseUsual(text); ok {
		return Text{Wall: wall}, true
	}
	s := scanner{rest: strings.TrimSpace(text)}
	t, ok := s.text()
	if !ok || s.rest != "" {
		return Text{}, false
	}
	return t, true
}

// parseUsual is a short cut for YYYY-MM-DD hh:mm:ss.
func parseUsual(text string) (time.Time, bool) {
	if len(text) != len(time.DateTime) || text[4] != '-' || text[7] != '-' || text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return time.Time{}, false
	}
	var pairs [7]int
	for i, at := range [...]int{0, 2, 5, 8, 11, 14, 17} {
		tens, ones := text[at]-'0', text[at+1]-'0'
		if tens > 9 || ones > 9 {
			return time.Time{}, false
		}
		pairs[i] = int(tens*10 + ones)
	}
	month, day := pairs[2], pairs[3]
	wall := time.Date(pairs[0]*100+pairs[1], time.Month(month), day, pairs[4], pairs[5], pairs[6], 0, time.UTC)
	return wall, 1 <= month && month <= 12 && day >= 1 && pairs[4] < 24 && pairs[5] < 60 && pairs[6] < 60 && (day <= 28 || wall.Day() == day)
}

// ParseStart is Parse for a text that may go on with something else.
func ParseStart(text string) (Text, bool) {
	s := scanner{rest: strings.TrimSpace(text)}
	t, ok := s.text()
	t.HasOffset = t.HasOffset && s.rest == "" // else it only began like one
	return t, ok
}

func (s *scanner) text() (Text, bool) {
	fields, ok := s.fields()
	if !ok {
		return Text{}, false
	}
	fraction := s.fraction()
	var t Text
	t.Offset, t.HasOffset = s.offset()
	if fields == [6]int{} && fraction == 0 {
		return Text{IsZero: true}, true
	}
	t.Wall = time.Date(fields[0], time.Month(fields[1]), fields[2], fields[3], fields[4], fields[5], 0, time.UTC)
	year, month, day := t.Wall.Date()
	hour, minute, second := t.Wall.Clock()
	if fields != [6]int{year, int(month), day, hour, minute, second} {
		return Text{}, false
	}
	t.Wall = t.Wall.Add(fraction).Round(time.Microsecond)
	return t, true
}

type scanner struct{ rest string }

// fields reads the year, month, day, hour, minute and second.
func (s *scanner) fields() (fields [6]int, ok bool) {
	var count int
	yearDigits := s.digitRun()
	if yearDigits > 4 {
		yearDigits, count = s.packedFields(&fields)
	} else {
		count = s.delimitedFields(&fields)
	}
	if yearDigits == 2 && fields != [6]int{} {
		fields[0] = 1970 + (fields[0]+30)%100
	}
	return fields, count >= 3
}

// packedFields reads YYYYMMDD[[T]hhmmss] or YYMMDD[hhmm[ss]].
func (s *scanner) packedFields(fields *[6]int) (yearDigits, count int) {
	switch s.digitRun() {
	case 8, 14:
		yearDigits = 4
	case 6, 10, 12:
		yearDigits = 2
	default:
		return 0, 0
	}
	fields[0] = s.number(yearDigits)
	for count = 1; count < len(fields); count++ {
		if count == 3 {
			s.rest = strings.TrimPrefix(s.rest, "T")
		}
		if s.digitRun() < 2 {
			break
		}
		fields[count] = s.number(2)
	}
	return yearDigits, count
}

func (s *scanner) delimitedFields(fields *[6]int) (count int) {
	if s.digitRun() == 0 {
		return 0
	}
	fields[0] = s.number(4)
	for count = 1; count < len(fields) && s.delimiter(count); count++ {
		fields[count] = s.number(2)
	}
	return count
}

// delimiter skips what comes before a field, if a field does follow.
func (s *scanner) delimiter(field int) bool {
	const hour, punctuation = 3, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	if s.rest == "" {
		return false
	}
	next := scanner{rest: s.rest[1:]}
	switch c := s.rest[0]; {
	case field == hour && (c == ' ' || c == 'T'):
		next.rest = strings.TrimLeft(next.rest, " ")
	case field >= hour && (c == '+' || c == '-') && next.isOffset():
		return false
	case strings.IndexByte(punctuation, c) < 0:
		return false
	}
	if next.digitRun() == 0 {
		return false
	}
	*s = next
	return true
}

func (s *scanner) isOffset() bool { return len(s.rest) == len("00:00") && s.rest[2] == ':' }

func (s *scanner) fraction() time.Duration {
	rest, found := strings.CutPrefix(s.rest, ".")
	if !found {
		return 0
	}
	s.rest = rest
	var fraction time.Duration
	for unit := time.Second / 10; s.digitRun() > 0; unit /= 10 {
		fraction += unit * time.Duration(s.number(1))
	}
	return fraction
}

// offset reads Z, or a sign and hh, hhmm or hh:mm.
func (s *scanner) offset() (time.Duration, bool) {
	const maxOffset = 14 * time.Hour
	if s.rest == "Z" || s.rest == "z" {
		s.rest = ""
		return 0, true
	}
	if s.rest == "" || (s.rest[0] != '+' && s.rest[0] != '-') {
		return 0, false
	}
	next := scanner{rest: s.rest[1:]}
	if next.digitRun() < 2 {
		return 0, false
	}
	hours, minutes := next.number(2), 0
	if tail := (scanner{rest: strings.TrimPrefix(next.rest, ":")}); tail.digitRun() == 2 {
		minutes = tail.number(2)
		next = tail
	}
	offset := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
	if minutes > 59 || offset > maxOffset {
		return 0, false
	}
	if s.rest[0] == '-' {
		offset = -offset
	}
	*s = next
	return offset, true
}

func (s *scanner) digitRun() int {
	n := 0
	for n < len(s.rest) && s.rest[n]-'0' <= 9 {
		n++
	}
	return n
}

// number reads up to maxDigits digits.
func (s *scanner) number(maxDigits int) int {
	n := 0
	for ; maxDigits > 0 && s.rest != "" && s.rest[0]-'0' <= 9; maxDigits-- {
		n = n*10 + int(s.rest[0]-'0')
		s.rest = s.rest[1:]
	}
	return n
}
