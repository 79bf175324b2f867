package wallclock

import "context"

// ZoneKey is the context key under which a statement offers its session's *Zone.
type ZoneKey struct{}

// ZoneOf returns the zone of the statement that ctx belongs to, or else UTC.
func ZoneOf(ctx context.Context) *Zone {
	if zone, ok := ctx.Value(ZoneKey{}).(*Zone); ok {
		return zone
	}
	return UTC
}
