package parse

import (
	"strings"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
)

// This file reads the three lines that fill etcd's log by the order in which it
// writes their keys. It declines any other JSON, which gjson then reads. FuzzEtcdJSON holds the two equal.

// readEtcdJSON returns nil for a line that it declines.
func (s *scratch) readEtcdJSON(text string) *record.Record {
	c := cursor{text: text, plainUpTo: strings.IndexByte(text, '\\'), scratch: s}
	if c.plainUpTo < 0 {
		c.plainUpTo = len(text)
	}
	if !c.skip(`{"level":"info"`) && !c.skip(`{"level":"warn"`) {
		return nil
	}
	written := c.plain(`,"ts":"`)
	c.plain(`,"caller":"`)
	switch message := c.plain(`,"msg":"`); {
	case strings.HasPrefix(message, "trace"):
		return c.readTrace(message)
	case message == "request stats":
		return c.readStats()
	case message == "apply request took too long":
		return c.readApply(written)
	}
	return nil
}

func (c *cursor) readTrace(message string) *record.Record {
	t := traceLine{steps: c.steps[:0]}
	if !t.readMessage(message) {
		t.id = c.number(`,"trace_id":`)
		t.operation = c.plain(`,"operation":"`)
	}
	t.detail = c.plain(`,"detail":"`)
	length := c.plain(`,"duration":"`)
	start := c.plain(`,"start":"`)
	t.end = c.plain(`,"end":"`)
	c.expect(`,"steps":[`)
	for opening := `"`; !c.declined && !c.skip("]"); opening = `,"` {
		t.steps = append(t.steps, c.plain(opening))
	}
	c.steps = t.steps
	c.number(`,"step_count":`)
	r := c.finish(start, length)
	if r == nil || t.id == "" || t.operation == "" || len(t.steps) > maxSteps {
		return nil
	}
	t.fill(r, c.newCall(record.TraceLine))
	return r
}

func (c *cursor) readStats() *record.Record {
	s := statsLine{hasRequest: true}
	start := c.plain(`,"start time":"`)
	length := c.plain(`,"time spent":"`)
	s.remote = c.plain(`,"remote":"`)
	s.method = c.plain(`,"response type":"`)
	c.number(`,"request count":`)
	c.number(`,"request size":`)
	c.number(`,"response count":`)
	s.responseSize = c.number(`,"response size":`)
	s.request = c.quoting(`,"request content":"`)
	r := c.finish(start, length)
	if r != nil {
		s.fill(r, c.newCall(record.StatsLine))
	}
	return r
}

func (c *cursor) readApply(written string) *record.Record {
	var a applyLine
	length := c.plain(`,"took":"`)
	c.plain(`,"expected-duration":"`)
	a.prefix = c.plain(`,"prefix":"`)
	a.request = c.quoting(`,"request":"`)
	if strings.HasPrefix(c.text[c.at:], `,"response"`) {
		a.response = c.quoting(`,"response":"`)
	} else {
		a.failure = c.quoting(`,"error":"`)
	}
	r := c.finish(written, length)
	// A wrapper's time may refine one of whole seconds.
	if r == nil || strings.IndexByte(written, '.') < 0 {
		return nil
	}
	r.Start = r.Start.Add(-r.Length)
	a.fill(r, c.newCall(record.ApplyLine))
	return r
}

// finish returns a record with these times, or nil if anything in the line was not as expected.
func (c *cursor) finish(start, length string) *record.Record {
	at, zoned, _ := envelope.ParseTime(start)
	d, err := parseDuration(length)
	if c.declined || c.text[c.at:] != "}" || !zoned || err != nil {
		return nil
	}
	r := c.newRecord()
	r.Start, r.Length = at, d
	return r
}

// cursor reads JSON that has no spaces. Each of its readers takes what stands before the value.
type cursor struct {
	text string
	at   int
	// plainUpTo is the place of the first backslash.
	plainUpTo int
	declined  bool
	*scratch
}

func (c *cursor) skip(expected string) bool {
	found := strings.HasPrefix(c.text[c.at:], expected)
	if found {
		c.at += len(expected)
	}
	return found
}

func (c *cursor) expect(expected string) {
	if !c.skip(expected) {
		c.declined = true
	}
}

// plain reads a string that has no escape in it or before it.
func (c *cursor) plain(before string) string {
	start := c.at + len(before)
	if start > c.plainUpTo || c.text[c.at:start] != before {
		c.declined = true
		return ""
	}
	text := c.text[start:c.plainUpTo]
	length := strings.IndexByte(text, '"')
	if length < 0 {
		c.declined = true
		return ""
	}
	c.at = start + length + 1
	return text[:length]
}

// number returns a whole number as it is written.
func (c *cursor) number(before string) string {
	c.expect(before)
	start := c.at
	c.skip("-")
	_, digits := leadingNumber(c.text[c.at:])
	c.at += digits
	return c.text[start:c.at]
}

// quoting reads a string whose only escapes are of quotation marks. The result lasts until the scratch is reset.
func (c *cursor) quoting(before string) string {
	c.expect(before)
	start := len(c.unescaped)
	out, rest := c.unescaped, c.text[c.at:]
	for {
		i := strings.IndexByte(rest, '"')
		if i < 0 {
			c.declined = true
			return ""
		}
		if i == 0 || rest[i-1] != '\\' {
			out, rest = append(out, rest[:i]...), rest[i+1:]
			break
		}
		out, rest = append(append(out, rest[:i-1]...), '"'), rest[i+1:]
	}
	c.unescaped, c.at = out, len(c.text)-len(rest)
	text := stringOf(out[start:])
	c.declined = c.declined || strings.IndexByte(text, '\\') >= 0
	return text
}
