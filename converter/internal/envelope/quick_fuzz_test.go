package envelope

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

// Each quick reader is held equal to the plain one that it stands in for.

// seenLine is all that a Scanner can learn from a Line.
type seenLine struct {
	text             string
	shape            Shape
	origin           record.Origin
	time, wall       record.Time
	zoned, swallowed bool
}

func linesOf(log []byte, add func(u *Unwrapper, line []byte, number int, stamp Stamp)) (seen []seenLine) {
	u := New(OriginOf("log"), &tally.Tally{}, func(l *Line) {
		s := seenLine{text: string(l.Text), shape: l.Shape, origin: *l.Origin, swallowed: l.Swallowed}
		s.time, s.zoned = l.Stamp.Time()
		s.wall, _ = l.Stamp.Wall()
		seen = append(seen, s)
	})
	for line := range bytes.Lines(log) {
		add(u, line, 1, Stamp{})
	}
	u.Flush()
	return seen
}

// hasPlainTwin is false for the lines that Peek reads better on purpose. A bare line keeps its colours
// and is not held for being short, and Docker's JSON may have a control character that JSON forbids.
func hasPlainTwin(line []byte) bool {
	line = TrimLineEnd(line)
	if ShapeOf(line) != Other {
		return bytes.IndexByte(line, escape) < 0 && !mayBeCutHeader(line)
	}
	return !hasPrefix(line, `{"log":`) || json.Valid(line)
}

func FuzzPeek(f *testing.F) {
	const klog = `I0304 10:00:01.200400       1 trace.go:116] Trace[1]: "Get" url:/api (total time: 600ms):`
	for _, wrapper := range []string{
		"2026-03-04T10:00:01.2Z stderr F ", "2026-03-04T10:00:01.2+01:00 stdout P ", "2026-03-04T10:00:01Z ",
		"Mar 04 10:00:01 node k3s[1]: ", "Mar  4 10:00:01.200400 k3s: ", "2026-03-04T10:00:01+0100 node k3s[1]: ", "2026-03-04T10:00:01Z node k3s[1]: ",
	} {
		f.Add([]byte(wrapper + klog + "\n" + wrapper + "Trace[1]: [1s] [1s] END\r\n" + wrapper + klog[:50] + "\nMar 04 10:00:02 other etcd[2]: " + klog))
	}
	for _, text := range []string{`\"Get\" \u003cnil\u003e\t\\`, `a\nb`, `\u00b5`, `a\r`, `\`} {
		f.Add([]byte(`{"log":"Trace[1]: ---` + text + `\n","stream":"stderr","time":"2026-03-04T10:00:01.2Z"}`))
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		quick := linesOf(log, (*Unwrapper).Add)
		for line := range bytes.Lines(log) {
			if !hasPlainTwin(line) {
				return
			}
		}
		require.Equal(t, linesOf(log, (*Unwrapper).AddUnusual), quick)
	})
}

func FuzzQuickTimes(f *testing.F) {
	for _, seed := range []string{"2026-03-04T10:00:01.2004Z", "2024-02-29T23:59:59.999999999Z", "2026-02-29T00:00:00Z", "2099-12-31T24:00:00Z", "1971-01-01T00:00:00.Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if quick, ok := parseUTC(text); ok {
			plain, err := time.Parse(time.RFC3339, text)
			require.NoError(t, err)
			require.Equal(t, record.TimeOf(plain), quick)
		}
	})
}

func TestDateKnowsEveryDay(t *testing.T) {
	for day := time.Date(1971, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2100; day = day.AddDate(0, 0, 1) {
		got, ok := Date(day.Year(), int(day.Month()), day.Day())
		require.True(t, ok && got == record.TimeOf(day), day)
	}
}

func FuzzKlogTime(f *testing.F) {
	for _, seed := range []string{"0304 10:00:01", "0304 10:00:0", "0304 10-00:01.2", "03x4 10:00:01"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		require.Equal(t, Matches(text, "0000 00:00:00"), isKlogTime(text))
	})
}
