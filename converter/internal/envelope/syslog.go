package envelope

import (
	"bytes"
	"regexp"
	"slices"
)

// syslogPrefix is "<time> host tag[pid]: ", with the time in any of the
// journal's and rsyslog's layouts and languages. Either the time or the pid may
// be missing, and so may the host.
type syslogPrefix struct {
	host, tag []byte
	// length is that of the whole, and timeLength that of its start, which holds the time.
	length, timeLength int
	// dated means that it has a time. If parsed, that is the stamp.
	dated, parsed bool
	stamp         Stamp
}

func cutSyslog(text []byte) (p syslogPrefix, ok bool) {
	colon := bytes.Index(text[:min(len(text), 400)], []byte(": "))
	// A time and a pid both have digits, which most lines with no frame lack there.
	if colon < 0 || !slices.ContainsFunc(text[:colon], isDigit) || bytes.ContainsAny(text[:colon], "\"{\t") {
		return p, false
	}
	before, last := cutLastWord(text[:colon])
	tag, pid, hasPID := bytes.Cut(last, []byte("["))
	hasPID = hasPID && Matches(pid, "0")
	when, host := cutLastWord(before)
	if !isHost(host) {
		when, host = before, nil
	}
	_, clock := cutLastWord(when)
	p = syslogPrefix{host: host, tag: tag, length: colon + len(": "), timeLength: len(when)}
	p.dated = isClock(clock) || host != nil && Matches(clock, "0000-00-00T")
	if !hasPID && !p.dated || findPayload(text[:p.length]) >= 0 || bytes.HasSuffix(bytes.TrimRight(tag, `\`), []byte("Trace")) {
		return p, false
	}
	// The journal's own layout has no year, so none of ParseTime's fits it.
	if !Matches(when, "??? ?0 00:") {
		p.stamp, p.parsed = stampOf(string(when))
	}
	return p, true
}

// saysMore reports whether something else stands before the time.
func (p *syslogPrefix) saysMore() bool {
	return !p.parsed && p.timeLength > len("Jan 02 15:04:05.000000")
}

// stampOver gives the stamp of a line that starts with p, inside wrappers whose stamp is outer.
func (p *syslogPrefix) stampOver(outer Stamp, text []byte) Stamp {
	stamp := outer
	if p.parsed {
		stamp = p.stamp
	}
	if p.dated && stamp.text == nil && !stamp.zoned {
		stamp.wall = text[:p.timeLength]
	}
	return stamp
}

func (u *Unwrapper) unwrapSyslog(w *wrapped) bool {
	p, ok := cutSyslog(w.text)
	if !ok {
		return false
	}
	inner := w.holding(w.text[p.length:])
	if p.saysMore() {
		u.readPrefix(inner, w.text[:p.timeLength])
	}
	inner.stamp = p.stampOver(inner.stamp, w.text)
	inner.labels.Program = string(p.tag)
	if p.host != nil {
		inner.labels.Node = string(p.host)
	}
	u.peel(inner)
	return true
}

func cutLastWord(text []byte) (before, word []byte) {
	i := bytes.LastIndexByte(text, ' ')
	return bytes.TrimRight(text[:max(i, 0)], " "), text[i+1:]
}

func isClock(word []byte) bool { return Matches(word, "00:00:00") && isDigit(word[len(word)-1]) }

// isHost tells a host's name from what may end a time: a number, or a zone such as CET.
func isHost(word []byte) bool {
	isZone := len(word) <= 4 && len(bytes.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) == 0
	isNumber := len(bytes.Trim(word, "-.0123456789")) == 0 && bytes.Count(word, []byte(".")) < 3
	return isName(word) && !isZone && !isNumber
}

// rfc5424 matches the header "<30>1 time host program pid".
var rfc5424 = regexp.MustCompile(`^<\d+>1 \S+ ([\w.][-\w.]*) ([\w.][-\w.]*) `)
