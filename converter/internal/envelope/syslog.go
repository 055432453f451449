package envelope

import (
	"bytes"
	"regexp"
)

// unwrapSyslog reads "<time> host tag[pid]: text", with the time in any of the
// journal's and rsyslog's layouts and languages. Either the time or the pid may
// be missing, and so may the host.
func (u *Unwrapper) unwrapSyslog(w *wrapped) bool {
	colon := bytes.Index(w.text[:min(len(w.text), 400)], []byte(": "))
	if colon < 0 || bytes.ContainsAny(w.text[:colon], "\"{\t") {
		return false
	}
	before, last := cutLastWord(w.text[:colon])
	tag, pid, hasPID := bytes.Cut(last, []byte("["))
	hasPID = hasPID && Matches(pid, "0")
	when, host := cutLastWord(before)
	if !isHost(host) {
		when, host = before, nil
	}
	_, clock := cutLastWord(when)
	dated := isClock(clock) || host != nil && Matches(clock, "0000-00-00T")
	if findPayload(w.text[:colon+2]) >= 0 || !hasPID && !dated || bytes.HasSuffix(bytes.TrimRight(tag, `\`), []byte("Trace")) {
		return false
	}
	inner := w.holding(w.text[colon+2:])
	if stamp, ok := stampOf(string(when)); ok {
		inner.stamp = stamp
	} else if len(when) > len("Jan 02 15:04:05.000000") {
		u.readPrefix(inner, when)
	}
	if dated && inner.stamp.text == nil && !inner.stamp.zoned {
		inner.stamp.wall = when
	}
	inner.labels.Program = string(tag)
	if host != nil {
		inner.labels.Node = string(host)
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
