package importer

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
)

// tally counts the cells of some sort, and keeps the first as an example.
type tally struct {
	count int64
	line  int
	text  string
}

func (t *tally) add(line int, text string) {
	if t.count++; t.count == 1 {
		t.line, t.text = line, text
	}
}

// span is the least and the most of some numbers.
type span struct {
	least, most float64
	started     bool
}

func (s *span) add(x float64) {
	if !s.started {
		*s = span{x, x, true}
	}
	s.least, s.most = min(s.least, x), max(s.most, x)
}

// profile is what all the cells of a column have shown, under each way to read them.
type profile struct {
	values, quotedValues int64 // cells that are not missing
	empty                int64
	placeholders         tally // NA and the like
	quotedPlaceholders   int64
	escapedNull          bool // a cell is \N
	nullPlaceholder      bool // a cell is NULL even as text
	longest              int  // in characters

	numbers    [2]numberProfile // by mark
	twoNumbers tally            // cells that are a different number under each mark
	dates      dateProfile
	clocks     int64
	bools      int64
	halves     int64 // AM and PM
}

type numberProfile struct {
	failed       tally
	codes        tally
	unit         string
	mixedUnits   tally
	whole, scale int // the most digits before and after the mark
	scientific   bool
	beyondFloat  bool // a DOUBLE would lose a digit
	packed       int64
	rowNumbers   int64 // cells that are their row's number, from 0 or from 1
	span
}

type dateProfile struct {
	failed     tally
	orders     [len(cell.Orders)]orderProfile
	separator  byte  // of the dates whose order is open
	doubtful   int64 // as cell.Date has it
	withClock  int64 // that says more than midnight in no zone
	periods    int64
	zoned      int64
	difference [len(cell.Orders)]tally // cells that are another date in this order than in the next
}

type orderProfile struct {
	failed tally // dates whose order is open, and that do not exist in this one
	days   span
}

func (p *profile) add(c sheet.Cell, line int, row int64, options *Options) {
	if len(c.Text) > p.longest {
		p.longest = max(p.longest, utf8.RuneCountInString(c.Text))
	}
	text, quoted := strings.TrimSpace(c.Text), int64(0)
	if c.Quoted {
		quoted = 1
	}
	switch {
	case text == "":
		p.empty++
	case options.isMissing(text):
		p.placeholders.add(line, text)
		p.quotedPlaceholders += quoted
		p.escapedNull = p.escapedNull || text == null
		p.nullPlaceholder = p.nullPlaceholder || isNullAsText(c)
	default:
		p.values, p.quotedValues = p.values+1, p.quotedValues+quoted
		p.addValue(text, line, row)
	}
}

func (p *profile) addValue(text string, line int, row int64) {
	if date, ok := cell.ParseUsualDate(text); ok {
		p.numbers[cell.Point].failed.add(line, text)
		p.numbers[cell.Comma].failed.add(line, text)
		p.dates.add(date, line, text)
		return
	}
	withPoint, isPoint := p.numbers[cell.Point].add(text, cell.Point, line, row)
	withComma, isComma := p.numbers[cell.Comma].add(text, cell.Comma, line, row)
	if isPoint && isComma && withPoint != withComma {
		p.twoNumbers.add(line, text)
	}
	if isPoint || isComma {
		p.dates.failed.add(line, text)
		return
	}
	if date, ok := cell.ParseDate(text); ok {
		p.dates.add(date, line, text)
		return
	}
	p.dates.failed.add(line, text)
	if _, ok := cell.ParseClock(text); ok {
		p.clocks++
	} else if _, ok := cell.ParseBool(text); ok {
		p.bools++
	} else if cell.IsHalfOfDay(text) {
		p.halves++
	}
}

func (p *numberProfile) add(text string, mark cell.Mark, line int, row int64) (cell.Number, bool) {
	n, ok := cell.ParseNumber(text, mark)
	if !ok {
		p.failed.add(line, text)
		return n, false
	}
	if n.Code {
		p.codes.add(line, text)
	}
	if p.unit == "" {
		p.unit = n.Unit
	} else if n.Unit != "" && n.Unit != p.unit {
		p.mixedUnits.add(line, text)
	}
	p.whole, p.scale = max(p.whole, len(n.Whole)), max(p.scale, len(n.Fraction))
	p.scientific, p.beyondFloat = p.scientific || n.Scientific, p.beyondFloat || !n.FitsFloat(64)
	if _, ok := cell.Packed.Time(n); ok {
		p.packed++
	}
	var whole float64
	if small, err := strconv.Atoi(cmp.Or(n.Whole, "0")); err == nil {
		whole = float64(small)
	} else {
		whole, _ = strconv.ParseFloat(n.Whole, 64) // infinite if it is too large, which will do
	}
	if n.Negative {
		whole = -whole
	}
	if p.span.add(whole); n.Fraction == "" && whole == float64(row)+p.least && (p.least == 0 || p.least == 1) {
		p.rowNumbers++
	}
	return n, true
}

func (p *dateProfile) add(d cell.Date, line int, text string) {
	if d.Doubtful {
		p.doubtful++
	}
	if d.SinceMidnight > 0 || d.Zoned() {
		p.withClock++
	}
	if d.IsPeriod {
		p.periods++
	}
	if d.Zoned() {
		p.zoned++
	}
	if d.Separator == 0 {
		return
	}
	p.separator = d.Separator
	var days [len(cell.Orders)]time.Time
	for _, order := range cell.Orders {
		var ok bool
		if days[order], ok = d.Day(order); ok {
			p.orders[order].days.add(float64(days[order].Unix()))
		} else {
			p.orders[order].failed.add(line, text)
		}
	}
	for order, day := range days {
		if !day.Equal(days[(order+1)%len(days)]) {
			p.difference[order].add(line, text)
		}
	}
}

// between returns the cells that are different dates in two orders, a before b.
func (p *dateProfile) between(a, b cell.Order) tally {
	if b == a+1 {
		return p.difference[a]
	}
	return p.difference[b]
}

// likelierMark returns the mark under which more cells are numbers.
func (p *profile) likelierMark() cell.Mark {
	if p.numbers[cell.Comma].failed.count < p.numbers[cell.Point].failed.count {
		return cell.Comma
	}
	return cell.Point
}

// asNumbers returns the profile under that mark.
func (p *profile) asNumbers() *numberProfile { return &p.numbers[p.likelierMark()] }

// mostly reports whether the cells that failed to be something are at most half of some.
func (p *profile) mostly(failed tally) bool { return p.values > 0 && 2*failed.count <= p.values }
