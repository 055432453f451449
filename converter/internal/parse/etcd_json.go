package parse

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
)

// This file reads the three lines that fill etcd's log by the order in which
// it writes their keys. Any other JSON is left to gjson, and FuzzEtcdJSON holds the two equal.

// The keys that may follow each message, with what stands around them.
var (
	traceKeys = jsonKeys("trace_id", "operation", "detail", "duration", "start", "end", "steps", "step_count")
	applyKeys = jsonKeys("took", "expected-duration", "prefix", "request", "response", "error")
	statsKeys = jsonKeys("start time", "time spent", "remote", "response type", "request count", "request size",
		"response count", "response size", "request content")
)

func jsonKeys(names ...string) []string {
	for i, name := range names {
		names[i] = `,"` + name + `":`
	}
	return names
}

// decodeEtcd reports whether the line was one of them. If not, it leaves l as it was.
func (l *logLine) decodeEtcd(text string) bool {
	c := cursor{rest: text, escapes: strings.IndexByte(text, '\\') >= 0, scratch: l.scratch}
	level, stamp, caller, message := c.textAfter(`{"level":`), c.textAfter(`,"ts":`), c.textAfter(`,"caller":`), c.textAfter(`,"msg":`)
	var keys []string
	switch {
	case level != "info" && level != "warn":
		return false
	case strings.HasPrefix(message, "trace"):
		keys = traceKeys
	case message == "apply request took too long":
		keys = applyKeys
	case message == "request stats":
		keys = statsKeys
	}
	fields := l.Fields
	for _, key := range keys {
		if c.skip(key) {
			fields = append(fields, record.Field{Key: key[len(`,"`) : len(key)-len(`":`)], Value: c.value()})
		}
	}
	if c.rest != "}" || strings.HasSuffix(message, "\n") {
		return false
	}
	l.Level, l.Caller, l.Message, l.Fields = level, caller, message, fields
	l.setTime(stamp)
	return true
}

// cursor reads JSON that has no spaces. What it does not expect leaves it with no rest.
type cursor struct {
	rest string
	// escapes is false if there is no backslash in all of it.
	escapes bool
	*scratch
}

func (c *cursor) skip(expected string) bool {
	found := strings.HasPrefix(c.rest, expected)
	if found {
		c.rest = c.rest[len(expected):]
	}
	return found
}

func (c *cursor) textAfter(key string) string {
	if !c.skip(key) {
		c.rest = ""
	}
	return c.text()
}

// quoted returns a string as it is written, less its quotes.
func (c *cursor) quoted() string {
	length := 0
	if c.escapes {
		length = envelope.QuotedLength(c.rest)
	} else if strings.HasPrefix(c.rest, `"`) {
		length = strings.IndexByte(c.rest[1:], '"') + 2
	}
	if length < len(`""`) {
		c.rest = ""
		return ""
	}
	text := c.rest[1 : length-1]
	c.rest = c.rest[length:]
	return text
}

func (c *cursor) text() string {
	text := c.quoted()
	if !c.escapes || strings.IndexByte(text, '\\') < 0 {
		return text
	}
	var ok bool
	c.unescaped, ok = envelope.AppendUnescaped(c.unescaped[:0], text)
	if !ok {
		return gjson.Parse(`"` + text + `"`).Str
	}
	return c.texts.copyOf(c.unescaped)
}

// value returns a string's text, or a whole number or a list of strings as it is written.
func (c *cursor) value() string {
	start := c.rest
	switch {
	case strings.HasPrefix(start, `"`):
		return c.text()
	case c.skip("["):
		for more := !strings.HasPrefix(c.rest, "]"); more; more = c.skip(",") {
			c.quoted()
		}
		if !c.skip("]") {
			c.rest = ""
		}
	default:
		c.skip("-")
		_, digits := leadingNumber(c.rest)
		c.rest = c.rest[digits:]
	}
	return start[:len(start)-len(c.rest)]
}

// jsonStrings yields the strings of any list.
func jsonStrings(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		// With no escapes, the usual list's strings are what lies between its quotes.
		c := cursor{rest: list}
		if strings.IndexByte(list, '\\') >= 0 || !strings.HasPrefix(list, `["`) || !strings.HasSuffix(list, `"]`) || c.value() != list {
			gjson.Parse(list).ForEach(func(_, value gjson.Result) bool { return yield(value.Str) })
			return
		}
		c.rest = list[1:]
		for more := true; more; more = c.skip(",") {
			if !yield(c.quoted()) {
				return
			}
		}
	}
}
