package calendar

import (
	_ "embed" // for zoneList
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no zone files
)

// zoneList names the zones in time/tzdata, which cannot list its own. Loading
// only these keeps a user's text away from the file system.
//
//go:embed zones.txt
var zoneList string

var (
	zoneSpellings = sync.OnceValue(func() map[string]string {
		spellings := make(map[string]string)
		for name := range strings.FieldsSeq(zoneList) {
			spellings[strings.ToLower(name)] = name
		}
		return spellings
	})
	loadedZones sync.Map // lower-case name to *time.Location
	offsetZone  = regexp.MustCompile(`^([+-])(\d\d?):([0-5]\d)$`)
)

// LoadZone returns the zone with an IANA name such as "Europe/Berlin" or "UTC",
// in any letter case, or with an offset from "-13:59" to "+14:00". The zone's
// String method gives the canonical spelling, which loads the same zone again.
func LoadZone(name string) (*time.Location, error) {
	key := strings.ToLower(name)
	if zone, ok := loadedZones.Load(key); ok {
		return zone.(*time.Location), nil
	}
	zone, err := findZone(key)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %.64q: %w", name, err)
	}
	first, _ := loadedZones.LoadOrStore(strings.Clone(key), zone)
	return first.(*time.Location), nil
}

func findZone(key string) (*time.Location, error) {
	if name, ok := zoneSpellings()[key]; ok {
		return time.LoadLocation(name)
	}
	parts := offsetZone.FindStringSubmatch(key)
	if parts == nil {
		return nil, errors.New("write a name such as Europe/Berlin or an offset such as +05:30")
	}
	hours, minutes := number(parts[2]), number(parts[3])
	sign, total := '+', hours*60+minutes
	if parts[1] == "-" && total != 0 {
		sign, total = '-', -total
	}
	if total <= -14*60 || total > 14*60 {
		return nil, errors.New("an offset lies between -13:59 and +14:00")
	}
	return time.FixedZone(fmt.Sprintf("%c%02d:%02d", sign, hours, minutes), total*60), nil
}

// number reads a few digits that a pattern has matched; none at all are zero.
func number(matched string) int {
	n, _ := strconv.Atoi(matched)
	return n
}
