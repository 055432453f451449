package envelope

import "bytes"

// This file reads the wrappers that fill real logs, one line at a time and with
// no state, so that it can run on every core. It declines whatever is unusual,
// and peel then reads that. FuzzPeek holds the two equal.

// Peeked is a whole line of a known shape, in at most one wrapper.
type Peeked struct {
	Text    []byte
	Shape   Shape
	Stamp   Stamp
	wrapped bool
	// writer is what a journal's prefix names.
	writer *labels
}

// IsBare reports whether the line had no wrapper.
func (p *Peeked) IsBare() bool { return !p.wrapped }

// WrapsLike reports whether two lines both had a wrapper, and came from one writer.
func (p *Peeked) WrapsLike(other *Peeked) bool {
	return p.wrapped && other.wrapped && p.writer == other.writer
}

// Peeker remembers the journal's last prefix. It is not safe for concurrent use: make one for each goroutine.
type Peeker struct {
	// unescaped holds the lines that came out of JSON.
	unescaped []byte
	prefix    []byte
	syslog    syslogPrefix
	writer    *labels
}

// Reset ends the life of the lines that have been peeked at.
func (p *Peeker) Reset() { p.unescaped = p.unescaped[:0] }

// Peek reports whether it could read a line. The stamp is that of a wrapper that the caller removed.
func (p *Peeker) Peek(text []byte, stamp *Stamp, into *Peeked) bool {
	text = TrimLineEnd(text)
	into.Text, into.Stamp = text, *stamp
	into.wrapped, into.writer = false, nil
	if into.isWhole() {
		return true
	}
	if into.Shape != Other || len(text) == 0 || bytes.IndexByte(text, escape) >= 0 {
		return false
	}
	into.wrapped = true
	if text[0] == '{' {
		return p.peekDocker(into) && into.isWhole()
	}
	found := isDigit(text[0]) && peekTimestamp(into) || isWordByte(text[0]) && p.peekJournal(into)
	return found && into.isWhole() && (into.Shape != Klog || !mayBeCutHeader(into.Text))
}

// isWhole finds the shape.
func (p *Peeked) isWhole() bool {
	p.Shape = ShapeOf(p.Text)
	return p.Shape != Other && isWhole(p.Shape, p.Text)
}

// peekTimestamp reads the kubelet's pod logs and "kubectl logs --timestamps".
func peekTimestamp(p *Peeked) bool {
	stamp, rest, ok := cutTimestamp(p.Text)
	if hasPrefix(rest, "stderr F ") || hasPrefix(rest, "stdout F ") {
		rest = rest[len("stderr F "):]
	} else if ShapeOf(rest) == Other {
		return false
	}
	if ok {
		p.Text, p.Stamp = rest, Stamp{text: stamp}
	}
	return ok
}

// peekJournal reads the prefix anew only when it changes, which with whole seconds is seldom.
func (p *Peeker) peekJournal(into *Peeked) bool {
	text := into.Text
	if len(p.prefix) == 0 || !bytes.HasPrefix(text, p.prefix) {
		// A time with a Z is a wrapper of its own.
		stamp, _, stamped := cutTimestamp(text)
		s, ok := cutSyslog(text)
		if !ok || !s.dated || s.saysMore() || stamped && stamp[len(stamp)-1] == 'Z' || bytes.Contains(text[:s.length], []byte(" std")) {
			return false
		}
		if p.writer == nil || p.writer.Program != string(s.tag) || p.writer.Node != string(s.host) {
			p.writer = &labels{Program: string(s.tag), Node: string(s.host)}
		}
		p.prefix, p.syslog = append(p.prefix[:0], text[:s.length]...), s
	}
	into.Text, into.writer = text[len(p.prefix):], p.writer
	into.Stamp = p.syslog.stampOver(into.Stamp, text)
	return !isHeading(text)
}

// peekDocker reads {"log":"…\n","stream":"stderr","time":"…"}.
func (p *Peeker) peekDocker(into *Peeked) bool {
	const start, stream, timeKey = `{"log":"`, `\n","stream":"stderr`, `","time":"`
	rest, ok := bytes.CutPrefix(into.Text, []byte(start))
	rest, closed := bytes.CutSuffix(rest, []byte(`"}`))
	timeAt := bytes.LastIndexByte(rest, '"') + 1
	end := timeAt - len(timeKey) - len(stream)
	if !ok || !closed || end < 0 || !hasPrefix(rest[end+len(stream):], timeKey) {
		return false
	}
	if !hasPrefix(rest[end:], stream) && !hasPrefix(rest[end:], `\n","stream":"stdout`) {
		return false
	}
	at, isUTC := parseUTC(rest[timeAt:])
	from := len(p.unescaped)
	p.unescaped, ok = appendUnescaped(p.unescaped, rest[:end])
	into.Text, into.Stamp = p.unescaped[from:], Zoned(at)
	return ok && isUTC
}

// Take hands on a line that was peeked at. It is nil if an earlier line has left something open, and Add must read this one.
func (u *Unwrapper) Take(p *Peeked, number int) *Line {
	if u.Document != nil || u.Table != nil || u.Section != nil || u.HTML || len(u.Pieces) > 0 || u.Reprinted && p.wrapped {
		return nil
	}
	origin := u.base
	if p.writer != nil {
		if len(u.origins) >= maxOrigins {
			return nil // each such line is counted
		}
		if *p.writer != u.lastWriter || u.lastOrigin == u.base {
			u.lastWriter, u.lastOrigin = *p.writer, u.origin(&wrapped{labels: *p.writer, number: number})
		}
		origin = u.lastOrigin
	}
	u.sawKlog = u.sawKlog || p.Shape == Klog
	l := &u.line
	l.Text, l.Shape, l.Stamp = p.Text, p.Shape, p.Stamp
	l.Number, l.Origin, l.Swallowed = number, origin, false
	return l
}
