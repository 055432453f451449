package parse

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kubelag/kubelag/converter/internal/envelope"
)

// This file reads the JSON that etcd writes, which is most of the work on its
// log, in a third of gjson's time. Whatever else it meets is left to gjson.

// decodeFlatJSON reads members that hold a string, a number or a list of
// strings, with no space between. It returns an object of the members after those.
func (l *logLine) decodeFlatJSON(text string) (rest string) {
	rest, ok := strings.CutPrefix(text, "{")
	if !ok {
		return text
	}
	for rest != "" {
		n := envelope.QuotedLength(rest)
		if n == 0 || !strings.HasPrefix(rest[n:], ":") {
			return "{" + rest
		}
		key, value := unquoteJSON(rest[:n]), rest[n+1:]
		n = flatLength(value)
		if n == 0 || n == len(value) || value[n] != ',' && value[n] != '}' {
			return "{" + rest
		}
		if value[0] == '"' {
			l.set(key, unquoteJSON(value[:n]))
		} else {
			l.setRaw(key, value[:n])
		}
		rest = value[n+1:]
		if value[n] == '}' {
			break
		}
	}
	return ""
}

// flatLength is the length of a leading string, number or list of strings, or 0.
func flatLength(text string) (n int) {
	switch {
	case strings.HasPrefix(text, `"`):
		return envelope.QuotedLength(text)
	case strings.HasPrefix(text, "["):
		for quoted := range listed(text) {
			n += len(",") + len(quoted)
		}
		if n > 0 && strings.HasPrefix(text[n:], "]") {
			return n + 1
		}
		return 0
	}
	for n < len(text) && (text[n]-'0' <= 9 || text[n] == '.' || text[n] == '-') {
		n++
	}
	return n
}

// listed yields the strings, still quoted, at the start of a list with no spaces.
func listed(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for before := "["; strings.HasPrefix(list, before); before = "," {
			n := envelope.QuotedLength(list[1:])
			if n == 0 || !yield(list[1:1+n]) {
				return
			}
			list = list[1+n:]
		}
	}
}

// jsonStrings yields the strings of any list.
func jsonStrings(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if flatLength(list) != len(list) {
			gjson.Parse(list).ForEach(func(_, value gjson.Result) bool { return yield(value.Str) })
			return
		}
		for quoted := range listed(list) {
			if !yield(unquoteJSON(quoted)) {
				return
			}
		}
	}
}

func unquoteJSON(quoted string) string {
	switch text := quoted[1 : len(quoted)-1]; {
	case strings.IndexByte(text, '\\') < 0:
		return text
	case strings.Count(text, `\`) == strings.Count(text, `"`):
		return strings.ReplaceAll(text, `\`, "") // only quotes are escaped
	}
	return gjson.Parse(quoted).Str
}
