package fact

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// index holds the table in the form in which lines are searched.
type index struct {
	byOpening [256][]*Row
	inError   sieve
	fromHost  sieve
}

var rows = indexTable()

func indexTable() *index {
	x := &index{}
	for i := range table {
		row := &table[i]
		switch row.Where {
		case AtStart:
			x.byOpening[openingOf(row.Text)] = append(x.byOpening[openingOf(row.Text)], row)
		case InError:
			x.inError.add(row)
		case FromHost:
			x.fromHost.add(row)
		}
	}
	return x
}

// openingOf mixes a text's first two bytes. The first alone is shared by too many rows.
func openingOf(text string) byte { return text[0] + 31*text[1] }

// Texts lists the fixed text of every row.
func Texts() []string {
	texts := make([]string, len(table))
	for i, row := range table {
		texts[i] = row.Text
	}
	return texts
}

// SearchedBytes is how much of a message is searched. An error ends with its cause, well within that.
const SearchedBytes = 2048

// MayHold reports, by byte search alone, whether a message has the texts of a row that is looked for there.
func MayHold(where Where, message string) bool {
	message = message[:min(len(message), SearchedBytes)]
	if where == AtStart {
		message = message[startOfWords(message):]
	}
	var room [8]*Row
	for _, row := range candidates(where, message, room[:0]) {
		if row.isIn(message) {
			return true
		}
	}
	return false
}

// isIn reports whether a message has the row's texts. One that starts a message is given from its first word.
func (row *Row) isIn(message string) bool {
	has := func(text string) bool { return strings.Contains(message, text) }
	if row.Where == AtStart && !strings.HasPrefix(message, row.Text) || row.With != nil && !slices.ContainsFunc(row.With, has) {
		return false
	}
	return row.Where == AtStart || has(row.Text)
}

// candidates are the rows that are worth trying. Room saves an allocation.
func candidates(where Where, message string, room []*Row) []*Row {
	switch {
	case where == InError:
		return sift(&rows.inError, message, room)
	case where == FromHost:
		return sift(&rows.fromHost, message, room)
	case len(message) < 2:
		return nil
	}
	return rows.byOpening[openingOf(message)]
}

// startOfWords skips the quote that opens a structured message, and the member's id that opens one of raft's.
func startOfWords(message string) (start int) {
	if len(message) > 0 && message[0] == '"' {
		start = 1
	}
	// An id has 16 digits, less any leading zeros.
	const shortestID = 12
	end := start
	for end < len(message) && (message[end]-'0' <= 9 || message[end]-'a' <= 'f'-'a') {
		end++
	}
	if end-start >= shortestID && end < len(message) && message[end] == ' ' {
		return end + 1
	}
	return start
}

// Read returns the fact that a message holds for the rows of one Where. Its time and its line are left to the caller.
func Read(where Where, message string) (Fact, bool) {
	text := message
	if where == AtStart {
		text = message[startOfWords(message):]
	}
	var room [8]*Row
	for _, row := range candidates(where, text, room[:0]) {
		if row.isIn(text) && (row.Only == nil || row.Only.MatchString(message)) {
			return row.read(message), true
		}
	}
	return Fact{}, false
}

// dialed is the address in "dial tcp 10.0.0.1:443: …" and in "read tcp 10.0.0.2:5->10.0.0.1:443: …".
var dialed = regexp.MustCompile(`(?:dial (?:tcp|unix) |->)(\S+): `)

func (row *Row) read(message string) Fact {
	f := Fact{Kind: row.Kind, Count: 1, Writer: Writer{Program: row.Program}, Failure: FailureOf(message)}
	f.Subject = firstGroup(row.Subject, message)
	if row.Length != nil {
		f.Length = parseLength(firstGroup(row.Length, message))
	}
	// Most failures name no address, and the pattern is slow to find that out.
	if f.Failure != "" && (strings.Contains(message, "dial ") || strings.Contains(message, "->")) {
		f.Address = firstGroup(dialed, message)
	}
	return f
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if pattern == nil {
		return ""
	}
	for i, group := range pattern.FindStringSubmatch(text) {
		if i > 0 && group != "" {
			return strings.Clone(group)
		}
	}
	return ""
}

// parseLength reads "1.5s", "120 seconds" or a number of nanoseconds.
func parseLength(text string) time.Duration {
	if nanos, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Duration(nanos)
	}
	d, _ := time.ParseDuration(strings.Replace(text, " seconds", "s", 1))
	return d
}
