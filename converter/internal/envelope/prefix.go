package envelope

import (
	"bytes"
	"regexp"
	"strings"
)

// unwrapPodPrefix reads "kubectl logs --prefix": "[pod/<pod>/<container>] text".
func (u *Unwrapper) unwrapPodPrefix(w *wrapped) bool {
	if !hasPrefix(w.text, "[pod/") {
		return false
	}
	name, text, ok := bytes.Cut(w.text[len("[pod/"):], []byte("] "))
	if !ok || len(name) > 512 {
		return false
	}
	inner := w.holding(text)
	inner.labels.Pod, inner.labels.Container, _ = strings.Cut(string(name), "/")
	u.peel(inner)
	return true
}

// payloadReach is longer than any prefix.
const payloadReach = 2048

var startsPayload = [256]bool{'{': true, 'T': true, 'I': true, 'E': true, 'W': true, 'F': true, '2': true, 'r': true}

// findPayload returns where the first line of a known shape starts in text, or -1.
func findPayload(text []byte) int {
	for i, c := range text[:min(len(text), payloadReach)] {
		if !startsPayload[c] {
			continue
		}
		// A page's line number may stand right in front.
		if i > 0 && isWordByte(text[i-1]) && c != '{' && (i > 7 || c == '2' || len(bytes.Trim(text[:i], "0123456789")) > 0) {
			continue
		}
		rest := text[i:]
		switch {
		case c == '{':
			if startsRecord(rest) {
				return i
			}
		case c == '2' && !Matches(rest, "0000-00-00"):
		default:
			if ShapeOf(rest) != Other {
				return i
			}
		}
	}
	return -1
}

// startsRecord recognises the start of a JSON log record, however its quotes were treated.
func startsRecord(text []byte) bool {
	key := bytes.TrimLeft(text[1:min(len(text), 32)], "\"\\“ ")
	if hasPrefix(key, "&") {
		_, key, _ = bytes.Cut(key, []byte(";"))
	}
	for _, first := range []string{"level", "ts", "kind", "log", "time", "caller", "severity", "msg", "date", "stream", "message", "annotations", "apiVersion"} {
		if hasPrefix(key, first) && len(key) > len(first) && !isWordByte(key[len(first)]) {
			return text[1] != key[0]
		}
	}
	return false
}

func isWordByte(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 }

// unwrapAnyPrefix looks for a log line behind anything at all: indentation,
// Markdown, a tailer's pod name, or the columns of a log viewer.
func (u *Unwrapper) unwrapAnyPrefix(w *wrapped) bool {
	at := findPayload(w.text)
	if at <= 0 {
		// Markdown quoting and minikube's bullets come before any wrapper, too.
		bare := bytes.TrimLeft(w.text, ">* \t\u00a0")
		_, _, stamped := cutTimestamp(bare)
		inDocument := u.Document != nil && u.Document.Depth == w.depth+1
		if len(bare) == len(w.text) || !stamped && !inDocument && !startsDocument(bare) && !hasPrefix(bare, "time=") {
			return false
		}
		u.peel(w.holding(bare))
		return true
	}
	prefix, inner := w.text[:at], w.holding(w.text[at:])
	// A wrapper that is known by its start may stand inside the prefix.
	for i := 1; i < at; i++ {
		if rest := w.text[i:]; !isWordByte(w.text[i-1]) && startsWrapper(rest, at-i) {
			prefix = w.text[:i]
			inner.text = rest
			break
		}
	}
	u.readPrefix(inner, prefix)
	if bytes.HasSuffix(prefix, []byte(`"`)) && u.unquoteCell(inner) {
		return true
	}
	inner.text = withoutSuffix(prefix, inner.text)
	u.peel(inner)
	return true
}

// withoutSuffix cuts off what closes a prefix: the rest of a row, or the end of a code span or a YAML string.
func withoutSuffix(prefix, text []byte) []byte {
	switch opening := bytes.TrimRight(prefix, " "); {
	case bytes.HasSuffix(opening, []byte("`")):
		return bytes.TrimRight(text, "` ")
	case bytes.HasSuffix(opening, []byte(": '")):
		return bytes.ReplaceAll(bytes.TrimSuffix(text, []byte("'")), []byte("''"), []byte("'"))
	case hasPrefix(opening, "│"):
		text, _, _ = bytes.Cut(text, []byte("│"))
	case hasPrefix(opening, "|") && bytes.HasSuffix(bytes.TrimRight(text, " "), []byte("|")) && ShapeOf(text) != Capnslog:
		text, _, _ = bytes.Cut(text, []byte(" |"))
	case bytes.HasSuffix(opening, []byte("\t")) && ShapeOf(text) != Console:
		text, _, _ = bytes.Cut(text, []byte("\t"))
	}
	return text
}

// startsWrapper reports whether text starts a known wrapper that lies within its first n bytes.
func startsWrapper(text []byte, n int) bool {
	if _, rest, ok := cutTimestamp(text); ok {
		return len(text)-len(rest) <= n && (hasPrefix(rest, "stderr ") || hasPrefix(rest, "stdout "))
	}
	return hasPrefix(text, "[pod/")
}

var (
	prefixTime = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?`)
	composeTag = regexp.MustCompile(`^([A-Za-z][\w.-]*) +\| `)
	// sternTag is a namespace if there are several, a pod whose name ends in Kubernetes' random letters, and a container.
	sternTag = regexp.MustCompile(`^(?:[a-z0-9-]+ )?([a-z0-9.-]+-[bcdfghjklmnpqrstvwxz24-9]{5}) ([a-z][a-z0-9-]*) $`)
	// grepPath is the file that grep puts in front of a line.
	grepPath = regexp.MustCompile(`^[\w./-]*[\w-]\.(?:log|txt)[\w.-]*:`)
	// cloudStream is how EKS names the log of a component.
	cloudStream = regexp.MustCompile(`-[0-9a-f]{32}$`)
)

// readPrefix takes a time and the writer's name from a prefix of unknown layout.
func (u *Unwrapper) readPrefix(w *wrapped, prefix []byte) {
	if len(prefix) < 5 {
		return
	}
	if stamp, ok := stampOf(string(prefixTime.Find(prefix))); ok {
		w.stamp = stamp
	}
	if m := composeTag.FindSubmatch(prefix); m != nil {
		w.labels.Instance = string(m[1])
	} else if m := sternTag.FindSubmatch(prefix); m != nil {
		w.labels.Pod = string(m[1])
		w.labels.Container = string(m[2])
	} else if m := rfc5424.FindSubmatch(prefix); m != nil {
		w.labels.Node = string(m[1])
		w.labels.Program = string(m[2])
	} else if path := bytes.TrimSuffix(grepPath.Find(prefix), []byte(":")); len(path) > 0 {
		if string(path) != u.lastPath {
			u.lastPath = string(path)
			u.lastPathLabels = labelsOfPath(string(path))
		}
		w.labels = u.lastPathLabels.over(w.labels)
	} else {
		w.labels.readComponent(prefix)
	}
}

// readComponent looks for a word that names a copy of a control-plane component.
func (l *labels) readComponent(prefix []byte) {
	for word := range bytes.FieldsFuncSeq(prefix, func(r rune) bool { return r > 127 || !isNameByte(byte(r)) }) {
		switch {
		case !staticPod.Match(word) || bytes.HasSuffix(word, []byte(".log")):
			continue
		case cloudStream.Match(word):
			l.Instance = string(word)
		default:
			l.Pod = string(word)
		}
		return
	}
}

func isNameByte(c byte) bool { return isWordByte(c) || c == '-' || c == '.' }

func isName(word []byte) bool {
	for _, c := range word {
		if !isNameByte(c) && c != '_' {
			return false
		}
	}
	return true
}
