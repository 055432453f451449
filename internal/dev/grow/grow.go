// Package grow makes long logs out of short captures, for tests and benchmarks.
package grow

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// Template is a capture, cut at its times and ids.
type Template struct {
	parts []part
	size  int
}

type part struct {
	text []byte
	// write appends what follows the text in the nth copy.
	write func(out []byte, n int, by time.Duration) []byte
}

var changing = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|\d\d-\w{3}-\d{4} \d\d:\d\d:\d\d|(?m:^[IWE])\d{4} \d\d:\d\d:\d\d|\(\d\d:\d\d:\d\d|` +
	`"ts":\d{13}|race\[\d+|"trace_id":\d+|[0-9a-f]{8}-[0-9a-f]{4}-4|00-[0-9a-f]{8}`)

var layouts = []string{"2006-01-02T15:04:05", "02-Jan-2006 15:04:05", "0102 15:04:05", "15:04:05"}

// Parse finds the times and ids in a log.
func Parse(log []byte) *Template {
	t, from := &Template{size: len(log)}, 0
	for _, at := range changing.FindAllIndex(log, -1) {
		match := log[at[0]:at[1]]
		skip, write := writer(string(match))
		t.parts = append(t.parts, part{log[from : at[0]+skip], write})
		from = at[1]
	}
	t.parts = append(t.parts, part{text: log[from:]})
	return t
}

// writer returns how much of a match stays, and what writes the rest.
func writer(match string) (skip int, write func([]byte, int, time.Duration) []byte) {
	for _, layout := range layouts {
		skip := len(match) - len(layout)
		if t, err := time.Parse(layout, match[max(skip, 0):]); err == nil && skip <= 1 {
			return skip, func(out []byte, _ int, by time.Duration) []byte { return t.Add(by).AppendFormat(out, layout) }
		}
	}
	skip = bytes.LastIndexAny([]byte(match), ":[") + 1
	if number, err := strconv.ParseInt(match[skip:], 10, 64); err == nil && skip > 0 {
		return skip, func(out []byte, n int, by time.Duration) []byte {
			if number > 1<<31 {
				return strconv.AppendInt(out, number+by.Milliseconds(), 10)
			}
			return strconv.AppendInt(out, (number+int64(n)*7919)%(1<<31), 10)
		}
	}
	if match[2] == '-' {
		skip = len("00-")
	}
	number, _ := strconv.ParseUint(match[skip:skip+8], 16, 32)
	return skip, func(out []byte, n int, _ time.Duration) []byte {
		return fmt.Appendf(out, "%08x%s", uint32(number)^uint32(n), match[skip+8:])
	}
}

// Copy returns the log as it would be by later, in whole seconds, with the nth set of ids.
func (t *Template) Copy(n int, by time.Duration) []byte {
	out := make([]byte, 0, t.size+t.size/64)
	for _, p := range t.parts {
		out = append(out, p.text...)
		if p.write != nil {
			out = p.write(out, n, by)
		}
	}
	return out
}
