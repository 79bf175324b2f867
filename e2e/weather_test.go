package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// samplePath returns a file of the sample data, which is not kept in this repository.
func samplePath(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("CQSQL_SAMPLE_DIR")
	if dir == "" {
		t.Skip("needs the weather samples in CQSQL_SAMPLE_DIR")
	}
	return filepath.Join(dir, name)
}

// readTable returns the lines of a tab-separated file, after its header.
func readTable(t *testing.T, path string) (rows [][]string) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, line := range strings.Split(strings.TrimRight(string(text), "\n"), "\n")[1:] {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return rows
}

// TestWeatherRollups holds a year of real readings against PostgreSQL's rollups of them.
func TestWeatherRollups(t *testing.T) {
	t.Parallel()
	csv := samplePath(t, "data/nyc-weather-2013.csv")
	for _, serverZone := range []string{"UTC", "Asia/Kolkata", "America/New_York"} {
		t.Run(serverZone, func(t *testing.T) {
			cmd := command(t, "--data-dir", t.TempDir())
			cmd.Env = append(os.Environ(), "TZ="+serverZone)
			c := launch(t, cmd).root("")
			require.Equal(t, serverZone, c.Row("SELECT @@time_zone"))
			c.Exec(`CREATE DATABASE nyc; USE nyc;
				CREATE TABLE weather (time_hour TIMESTAMP, origin CHAR(3), temp DOUBLE, wind_gust DOUBLE, precip DECIMAL(5,2), PRIMARY KEY (origin, time_hour))`)
			require.EqualValues(t, 26115, c.Exec(`LOAD DATA LOCAL INFILE '`+csv+`' INTO TABLE weather FIELDS TERMINATED BY ',' IGNORE 1 LINES
				(origin, @y, @m, @d, @h, @temp, @dewp, @humid, @dir, @speed, @gust, precip, @pressure, @visib, time_hour)
				SET temp = NULLIF(@temp, 'NA'), wind_gust = NULLIF(@gust, 'NA')`))
			for name, width := range map[string]string{"monthly": "1mo", "daily": "1cd"} {
				c.Exec(fmt.Sprintf(`CREATE CQ %[1]s TIME ZONE 'America/New_York' BEGIN
					SELECT origin, COUNT(*) AS readings, AVG(temp) AS avg_temp, MAX(wind_gust) AS max_gust, SUM(precip) AS precip
					INTO %[1]s FROM weather GROUP BY time(%[2]s), origin END; REFRESH CQ %[1]s`, name, width))
				got := c.Rows("SET time_zone = '+00:00'; SELECT CAST(time_hour AS DATETIME), origin, readings, avg_temp, max_gust, precip FROM " + name + " ORDER BY 1, 2")
				requireSameRollup(t, readTable(t, samplePath(t, "cases/weather-"+name+"-new-york.tsv")), got)
			}
		})
	}
}

func requireSameRollup(t *testing.T, want [][]string, got []string) {
	t.Helper()
	const averageColumn, maxColumn, printedDigits = 3, 4, 0.51e-6
	require.Len(t, got, len(want))
	for i, line := range got {
		for column, value := range strings.Split(line, " | ") {
			expected := want[i][column]
			x, notNumber := strconv.ParseFloat(expected, 64)
			switch {
			case column != averageColumn && column != maxColumn:
				require.Equal(t, expected, value, line)
			case notNumber != nil:
				require.Equal(t, "NULL", value, line)
			default:
				y, err := strconv.ParseFloat(value, 64)
				require.NoError(t, err, line)
				require.InDelta(t, x, y, printedDigits, line)
			}
		}
	}
}
