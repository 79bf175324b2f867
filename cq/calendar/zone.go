package calendar

import (
	"archive/zip"
	_ "embed" // for zoneArchive
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// zoneArchive is IANA's database, which is in the public domain, as scripts/zones compiles it. Package
// time would prefer the machine's files and ZONEINFO, so that two servers could disagree on a bucket.
//
//go:embed zones.zip
var zoneArchive string

var (
	zoneFiles = sync.OnceValue(func() *zip.Reader {
		files, err := zip.NewReader(strings.NewReader(zoneArchive), int64(len(zoneArchive)))
		if err != nil {
			panic("the built-in time zones cannot be read: " + err.Error())
		}
		return files
	})
	zoneSpellings = sync.OnceValue(func() map[string]string {
		spellings := make(map[string]string)
		for _, file := range zoneFiles().File {
			spellings[strings.ToLower(file.Name)] = file.Name
		}
		return spellings
	})
	loadedZones sync.Map // lower-case name to *time.Location
	offsetZone  = regexp.MustCompile(`^([+-])(\d\d?):([0-5]\d)$`)
)

// ZoneRules returns the version of IANA's database that is built in, such as "2026a". Later versions sort later.
func ZoneRules() string { return zoneFiles().Comment }

// LoadZone returns the zone with an IANA name such as "Europe/Berlin" or "UTC",
// in any letter case, or with an offset from "-13:59" to "+14:00". The zone's
// String method gives the canonical spelling, which loads the same zone again.
// The rules are the built-in ones, whatever the machine has.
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
	if key == "utc" {
		return time.UTC, nil
	}
	if name, ok := zoneSpellings()[key]; ok {
		rules, err := fs.ReadFile(zoneFiles(), name)
		if err != nil {
			return nil, err
		}
		return time.LoadLocationFromTZData(name, rules)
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
