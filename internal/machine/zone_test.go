package machine

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheZoneIsTheOneNamedOrAnError(t *testing.T) {
	const unset = "unset"
	zones, err := zip.OpenReader("../../cq/calendar/zones.zip")
	require.NoError(t, err)
	defer zones.Close()
	for _, c := range []struct{ tz, link, copied, noted, want string }{
		{tz: "Europe/Berlin", link: "/usr/share/zoneinfo/Asia/Tokyo", want: "Europe/Berlin"},
		{tz: ":/usr/share/zoneinfo/posix/Europe/Berlin", want: "Europe/Berlin"},
		{tz: ":ETC/localtime", link: "../usr/share/zoneinfo/Asia/Tokyo", want: "Asia/Tokyo"},
		{tz: "", link: "/usr/share/zoneinfo/Asia/Tokyo", want: "UTC"},
		{tz: "UTC0", want: "UTC"},
		{tz: "Europe/Berln", link: "/usr/share/zoneinfo/Asia/Tokyo"},
		{tz: "CET-1CEST,M3.5.0,M10.5.0/3"},
		{tz: "/no/such/file"},
		{tz: unset, link: "/usr/share/zoneinfo/Asia/Tokyo", noted: "Europe/Berlin", want: "Asia/Tokyo"},
		{tz: unset, copied: "Asia/Tokyo", noted: "Asia/Tokyo\n", want: "Asia/Tokyo"},
		{tz: unset, copied: "Europe/London"},
		{tz: unset, copied: "Etc/UTC", want: "UTC"},
		{tz: unset, want: "UTC"},
	} {
		etc := t.TempDir()
		if t.Setenv("TZ", strings.Replace(c.tz, "ETC", etc, 1)); c.tz == unset {
			require.NoError(t, os.Unsetenv("TZ"))
		}
		require.NoError(t, os.WriteFile(filepath.Join(etc, "timezone"), []byte(c.noted), 0o600))
		if c.link != "" {
			require.NoError(t, os.Symlink(c.link, filepath.Join(etc, "localtime")))
		} else if c.copied != "" {
			rules, err := fs.ReadFile(zones, c.copied)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(etc, "localtime"), rules, 0o600))
		}
		zone, err := zoneIn(etc)
		if c.want == "" {
			require.Error(t, err, "%+v", c)
			continue
		}
		require.NoError(t, err, "%+v", c)
		require.Equal(t, c.want, zone.String(), "%+v", c)
	}
}
