package pebble

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyOneWriteThatOutlastsFailuresIsHopeless(t *testing.T) {
	var watch stallWatch
	now := time.Unix(0, 0)
	failsLater := func() bool {
		now = now.Add(stallPatience)
		return watch.hopeless(now)
	}
	require.False(t, failsLater())
	require.False(t, failsLater(), "no write waits")
	watch.enter()
	require.False(t, failsLater(), "one failure may pass")
	watch.leave()
	watch.enter()
	require.False(t, failsLater(), "the write before got through")
	require.True(t, failsLater())
	watch.leave()
	require.False(t, failsLater())
	require.False(t, failsLater(), "the write has ended")
}
