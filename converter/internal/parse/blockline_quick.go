package parse

import (
	"strings"
	"time"

	"github.com/kubelag/kubelag/converter/internal/envelope"
)

// This file reads undamaged tails by their fixed places, counted from the
// line's end. FuzzTails holds it equal to the readers that search for them.

// cutUsualHeaderTail cuts ` (18-Dec-2026 05:39:39.909) (total time: 603ms):`.
func cutUsualHeaderTail(line string) (headerTail, bool) {
	rest, closed := strings.CutSuffix(line, "ms):")
	if !closed {
		return headerTail{}, false
	}
	rest, total, ok := cutMillis(rest)
	rest, labelled := strings.CutSuffix(rest, ") (total time: ")
	open := len(rest) - len(startLayout) - 1
	if !ok || !labelled || open < 0 || rest[open] != '(' || strings.IndexByte(rest[open+1:], '(') >= 0 {
		return headerTail{}, false
	}
	return headerTail{space.trimRight(rest[:open]), rest[open+1:], total}, true
}

var closer = setOf("]")

// cutUsualItemTail cuts ` 602ms (05:39:40.513)]`.
func cutUsualItemTail(line string) (itemTail, bool) {
	rest := closer.trimRight(line)
	closers := len(line) - len(rest)
	clockAt := len(rest) - len("05:39:40.513)")
	if clockAt < 0 || rest[len(rest)-1] != ')' || closers > maxJunk {
		return itemTail{}, false
	}
	clock, isClock := envelope.StrictClock(rest[clockAt : len(rest)-1])
	rest, labelled := strings.CutSuffix(rest[:clockAt], "ms (")
	rest, length, ok := cutMillis(rest)
	rest, spaced := strings.CutSuffix(rest, " ")
	return itemTail{rest, length, clock, closers}, isClock && labelled && ok && spaced
}

// cutMillis cuts a number of milliseconds off the end.
func cutMillis(text string) (before string, d time.Duration, ok bool) {
	const mostDigits = 9 // eleven days
	start := len(text)
	for start > 0 && text[start-1]-'0' <= 9 {
		start--
	}
	ms, digits := leadingNumber(text[start:])
	return text[:start], time.Duration(ms) * time.Millisecond, digits > 0 && digits <= mostDigits
}
