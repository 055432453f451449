// Package calendar supplies the zone and the year that klog and capnslog leave
// out: from evidence where there is some, and otherwise by a stated assumption.
package calendar

import (
	"slices"
	"time"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// oddZones are the offsets in use, in minutes, that are not whole hours.
var oddZones = []time.Duration{-570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825}

// IsZone reports whether any place on Earth is that far from UTC.
func IsZone(offset time.Duration) bool {
	if offset%time.Hour == 0 {
		return offset >= -12*time.Hour && offset <= 14*time.Hour
	}
	return offset%time.Minute == 0 && slices.Contains(oddZones, offset/time.Minute)
}

// ZoneBetween returns the zone in which a clock read local at about the
// instant given. A wrapper's time may be tens of seconds late.
func ZoneBetween(local, instant record.Time) (time.Duration, bool) {
	gap := local.Sub(instant)
	zone := gap.Round(15 * time.Minute)
	return zone, IsZone(zone) && (gap-zone).Abs() <= time.Minute
}

// InYear moves t to a year.
func InYear(t record.Time, year int) record.Time {
	from, month, day := t.UTC().Date()
	if from == year {
		return t
	}
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	return record.TimeOf(midnight).Add(time.Duration(t) % (24 * time.Hour))
}

// Near moves t to the year that puts it closest to anchor.
func Near(t, anchor record.Time) record.Time {
	const halfYear = 183 * 24 * time.Hour
	year := anchor.UTC().Year()
	moved := InYear(t, year)
	switch gap := moved.Sub(anchor); {
	case gap > halfYear:
		return InYear(t, year-1)
	case gap < -halfYear:
		return InYear(t, year+1)
	}
	return moved
}

// offsetsAt returns the offsets with which a clock in loc shows a local time
// for the first and for the last time. They differ only in autumn's repeated hour.
func offsetsAt(local record.Time, loc *time.Location) (first, last time.Duration) {
	offsetAt := func(instant record.Time) time.Duration {
		_, seconds := instant.UTC().In(loc).Zone()
		return time.Duration(seconds) * time.Second
	}
	const day = 24 * time.Hour
	before, after := offsetAt(local.Add(-day)), offsetAt(local.Add(day))
	fitsBefore, fitsAfter := offsetAt(local.Add(-before)) == before, offsetAt(local.Add(-after)) == after
	switch {
	case fitsBefore && fitsAfter:
		return before, after
	case fitsAfter:
		return after, after
	}
	return before, before
}
