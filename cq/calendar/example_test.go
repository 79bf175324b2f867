package calendar_test

import (
	"fmt"
	"log"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

func ExampleParseDuration() {
	d, err := calendar.ParseDuration("3d1mo")
	fmt.Println(d, d.Months, d.Fixed, err)
	// Output: 1mo3d 1 72h0m0s <nil>
}

func ExampleDuration_Compare() {
	month := calendar.Duration{Months: 1}
	for _, days := range []time.Duration{20, 30, 40} {
		fmt.Println(month.Compare(calendar.Duration{Fixed: days * 24 * time.Hour}))
	}
	fmt.Println(month.Compare(calendar.Duration{Months: 1}))
	// Output:
	// GREATER
	// AMBIGUOUS
	// LESS
	// EQUAL
}

// A schedule anchored on the 31st returns to it after February.
func ExampleNewSchedule() {
	schedule, err := calendar.NewSchedule(calendar.Definition{
		Every:    &calendar.Duration{Months: 1},
		Boundary: new(time.Date(2024, time.January, 31, 0, 0, 0, 0, time.UTC)),
	}, calendar.Limits{})
	if err != nil {
		log.Fatal(err)
	}
	for n := range int64(3) {
		fmt.Println(schedule.Window(n))
	}
	// Output:
	// [2023-12-31T00:00:00Z, 2024-01-31T00:00:00Z) <nil>
	// [2024-01-31T00:00:00Z, 2024-02-29T00:00:00Z) <nil>
	// [2024-02-29T00:00:00Z, 2024-03-31T00:00:00Z) <nil>
}

// The day on which the clocks go forward has 23 hours.
func ExampleGrid_Bucket() {
	zone, err := calendar.LoadZone("America/New_York")
	if err != nil {
		log.Fatal(err)
	}
	days, err := calendar.NewGrid(calendar.Duration{Days: 1}, zone, nil)
	if err != nil {
		log.Fatal(err)
	}
	start, end, err := days.Bucket(time.Date(2026, time.March, 8, 12, 0, 0, 0, zone))
	fmt.Println(calendar.FormatInstant(start), end.Sub(start), err)
	// Output: 2026-03-08T00:00:00-05:00 23h0m0s <nil>
}
