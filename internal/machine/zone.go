package machine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

// Zone returns the zone that the machine names, with the built-in rules. A machine that has none is in UTC.
func Zone() (*time.Location, error) {
	zone, err := zoneIn("/etc")
	if err != nil {
		return nil, fmt.Errorf("the machine's time zone cannot be read: %w; or give one with --time-zone", err)
	}
	return zone, nil
}

func zoneIn(etc string) (*time.Location, error) {
	localtime := filepath.Join(etc, "localtime")
	switch name, isSet := os.LookupEnv("TZ"); strings.TrimPrefix(name, ":") {
	case "UTC0":
		return time.UTC, nil
	case "":
		if isSet { // as POSIX has it
			return time.UTC, nil
		}
	case localtime:
	default:
		zone, err := zoneNamed(strings.TrimPrefix(name, ":"))
		if err != nil {
			return nil, fmt.Errorf("TZ: %w", err)
		}
		return zone, nil
	}
	noted, _ := os.ReadFile(filepath.Join(etc, "timezone")) // only some systems have it
	for _, name := range []string{localtime, strings.TrimSpace(string(noted))} {
		if zone, err := zoneNamed(name); err == nil {
			return zone, nil
		}
	}
	if rules, err := os.ReadFile(localtime); err == nil && !isUTC(rules) {
		return nil, fmt.Errorf("%s does not say which zone it is: set TZ to a name such as Europe/Berlin", localtime)
	}
	return time.UTC, nil
}

// zoneNamed also takes the path of a zone's file, or of a link to one.
func zoneNamed(name string) (*time.Location, error) {
	const folder, mostLinks = "zoneinfo/", 8
	for range mostLinks {
		if !filepath.IsAbs(name) || strings.Contains(name, folder) {
			break
		}
		if target, err := os.Readlink(name); err == nil {
			name = target
		}
	}
	if _, inDatabase, ok := strings.Cut(name, folder); ok {
		name = inDatabase
	}
	return calendar.LoadZone(strings.TrimPrefix(name, "posix/"))
}

// isUTC reports whether a zone's file has no offset, now or ever after.
func isUTC(rules []byte) bool {
	zone, err := time.LoadLocationFromTZData("", rules)
	if err != nil {
		return false
	}
	now := time.Now().In(zone)
	_, offset := now.Zone()
	_, end := now.ZoneBounds()
	return offset == 0 && end.IsZero()
}
