package tracetest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	rfc3339   = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z`)
	klogClock = regexp.MustCompile(`[ (]\d\d:\d\d:\d\d\.(?:\d{3}\)|\d{6} )`)
	written   = regexp.MustCompile(`^[IWE]\d{4} ([\d:.]+)|^\{"ts":([\d.]+)|"(?:ts|stageTimestamp)":"([^"]+)"`)
)

// MoveClock rewrites the RFC 3339 times of a log, as a host with another clock would write them.
func MoveClock(l Log, move func(time.Time) time.Time) Log {
	l.Text = rfc3339.ReplaceAllStringFunc(l.Text, func(text string) string {
		t, _ := time.Parse(time.RFC3339, text)
		return move(t).Format("2006-01-02T15:04:05.000000Z")
	})
	return l
}

// InZone rewrites a klog text as a host in another zone would write it. The date must stay the same.
func InZone(l Log, offset time.Duration) Log {
	l.Text = klogClock.ReplaceAllStringFunc(l.Text, func(text string) string {
		t, _ := time.Parse(time.TimeOnly, text[1:9])
		return text[:1] + t.Add(offset).Format(time.TimeOnly) + text[9:]
	})
	return l
}

// Written is a line of a capture, and when it was written.
type Written struct {
	Path, Text string
	At         time.Time
}

// Interleave returns the lines of a capture in the order in which they were written.
func Interleave(logs []Log) (lines []Written) {
	// The captures are all of one day, which klog text does not give.
	const day = "2026-12-25T"
	for _, l := range logs {
		var last time.Time
		for line := range strings.Lines(l.Text) {
			var at time.Time
			switch m := written.FindStringSubmatch(line); {
			case m == nil:
			case m[1] != "":
				at, _ = time.Parse(time.RFC3339, day+m[1]+"Z")
			case m[2] != "":
				millis, _ := strconv.ParseFloat(m[2], 64)
				at = time.UnixMicro(int64(millis * 1000))
			default:
				at, _ = time.Parse(time.RFC3339, m[3])
			}
			if at.After(last) {
				last = at
			}
			lines = append(lines, Written{l.Path, strings.TrimSuffix(line, "\n"), last})
		}
	}
	slices.SortStableFunc(lines, func(a, b Written) int { return a.At.Compare(b.At) })
	return lines
}
