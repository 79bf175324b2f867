package catalog

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// incrementType says which rows stand for a window's changes.
type incrementType string

const (
	minDelta   incrementType = "MIN_DELTA"
	detail     incrementType = "DETAIL"
	appendOnly incrementType = "APPEND_ONLY"
)

var changeOptionKeys = []string{"startTimestamp", "endTimestamp", "startTso", "endTso", "incrementType"}

// changeOptions are the values in t@incr(...) by their keys, nil for NULL. They are
// not looked at until rows are read, as a statement is prepared before it has values.
type changeOptions map[string]*string

// changeRequest is what they mean. A bound that is not given is nil.
type changeRequest struct {
	start, end *tso.TSO
	kind       incrementType
}

func errOption(format string, args ...any) error {
	return sqlerr.New(sqlerr.WrongArguments, "@incr: "+format, args...)
}

// parseChangeOptions reads a JSON array in which each key is followed by its value.
func parseChangeOptions(texts []*string) (changeOptions, error) {
	if len(texts)%2 != 0 {
		return nil, errOption("write each option as 'key' = value")
	}
	options := changeOptions{}
	for pair := range slices.Chunk(texts, 2) {
		if pair[0] == nil {
			return nil, errOption("a key must be a string")
		}
		at := slices.IndexFunc(changeOptionKeys, func(key string) bool { return strings.EqualFold(key, *pair[0]) })
		if at < 0 {
			return nil, errOption("there is no option '%.64s'; write %s", *pair[0], strings.Join(changeOptionKeys, ", "))
		}
		if _, repeated := options[changeOptionKeys[at]]; repeated {
			return nil, errOption("%s is given twice", changeOptionKeys[at])
		}
		options[changeOptionKeys[at]] = pair[1]
	}
	return options, nil
}

func (o changeOptions) request(zone *wallclock.Zone) (r changeRequest, err error) {
	for _, key := range changeOptionKeys {
		if value, given := o[key]; given && value == nil {
			return r, errOption("%s is NULL; leave it out for its default", key)
		}
	}
	if r.kind = minDelta; o["incrementType"] != nil {
		r.kind = incrementType(strings.ToUpper(*o["incrementType"]))
	}
	if !slices.Contains([]incrementType{minDelta, detail, appendOnly}, r.kind) {
		return r, errOption("there is no incrementType '%.64s'; write %s, %s or %s", r.kind, minDelta, detail, appendOnly)
	}
	if r.start, err = o.bound("start", zone); err == nil {
		r.end, err = o.bound("end", zone)
	}
	return r, err
}

func (o changeOptions) bound(side string, zone *wallclock.Zone) (*tso.TSO, error) {
	switch number, timestamp := o[side+"Tso"], o[side+"Timestamp"]; {
	case number != nil && timestamp != nil:
		return nil, errOption("give %[1]sTso or %[1]sTimestamp, not both", side)
	case number != nil:
		ts, err := strconv.ParseUint(*number, 10, 64)
		if err != nil {
			return nil, errOption("%sTso must be a TSO, which is a whole number, and not '%.64s'", side, *number)
		}
		return new(tso.TSO(ts)), nil
	case timestamp != nil:
		text, ok := wallclock.Parse(*timestamp)
		if !ok || text.IsZero {
			return nil, errOption("%sTimestamp must be a time such as '2026-03-01 00:00:00', and not '%.64s'", side, *timestamp)
		}
		// A commit's time is in whole milliseconds, so a bound between two counts as the later.
		instant, _ := zone.Instant(text.In(zone))
		return new(tso.FromTime(time.UnixMicro(instant).Add(time.Millisecond - time.Microsecond))), nil
	}
	return nil, nil
}
