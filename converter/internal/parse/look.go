package parse

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
)

// This file does the part of a scan that needs no other line, which is most of it, and can run on every core.

// Look is what a line is, whatever came before it.
type Look struct {
	kind lookKind
	// quick marks a request that is too quick for an entry, and counts one that a count of all requests takes.
	quick, counts bool
	// remark means that the line may hold a fact.
	remark bool
	// format is empty for noise.
	format string
	// text is a line that makes an entry, or what frames the lines of a block.
	text string
	// rest is another line within this one, or the packed summary of a quick request, which is due then.
	rest []byte
	due  record.Time

	blockID    string
	blockLines []blockLine
}

type lookKind uint8

const (
	// A single line is noise, or else has its format.
	single lookKind = iota
	// relayed and escaped lines only hold the rest: another program's line, or a block's line from Markdown.
	relayed
	escaped
	ofBlock
	// opensValue is klog's `key=<`, whose value is on the next lines.
	opensValue
)

// blockLine is one line of a Trace block, less its "Trace[N]:".
type blockLine struct {
	// text is logged after repair.
	logged, text         string
	header, end, hasTail bool
}

func newBlockLine(logged, text string) blockLine {
	l := blockLine{logged: logged, text: text, header: strings.HasPrefix(space.trimLeft(text), `"`), end: isEnd(text)}
	l.hasTail = l.end || hasTail(text)
	return l
}

// Looker is not safe for concurrent use: make one for each goroutine.
type Looker struct {
	Keep Keep
	// Borrows saves copying most entries. The caller must leave a line as it is until it has
	// parsed the entries that it got meanwhile. What a Scanner holds back is still copied.
	Borrows    bool
	texts      arena
	quick      quickAudit
	summaries  []byte
	blockLines []blockLine
	blocks     []blockText
}

// Reset ends the life of the Looks so far.
func (k *Looker) Reset() {
	k.summaries = k.summaries[:0]
	k.blockLines = k.blockLines[:0]
	k.blocks = k.blocks[:0]
}

var markdownEscape = regexp.MustCompile(`\\+([][*_<>-])`)

// Look looks at a bare line. Dated means that its wrapper gives it a time.
func (k *Looker) Look(text []byte, shape envelope.Shape, dated bool, look *Look) {
	*look = Look{kind: single}
	message := messageOf(shape, text)
	switch id := envelope.TraceID(message); {
	case id != nil:
		k.lookAtBlock(text, shape, message, id, look)
	case shape == envelope.Klog && envelope.ShapeOf(relayedLine(message)) != envelope.Other:
		look.kind, look.rest = relayed, relayedLine(message)
	case hasPrefix(message, `Trace\[`):
		look.kind, look.rest = escaped, markdownEscape.ReplaceAll(text, []byte("$1"))
	case shape == envelope.Klog && bytes.HasSuffix(text, []byte("=<")):
		look.kind = opensValue
	default:
		k.classify(text, shape, message, dated, look)
	}
}

// relayedLine returns where a klog message would hold another program's line, as
// test runners and minikube log them. Further into a message, a client could have put it there.
func relayedLine(message []byte) []byte {
	if hasPrefix(message, "! ") || hasPrefix(message, "> ") {
		return message[2:]
	}
	return message
}

// classify finds out whether a line is worth parsing.
func (k *Looker) classify(text []byte, shape envelope.Shape, message []byte, dated bool, look *Look) {
	switch f := formatOf(message); {
	case shape == envelope.Audit:
		k.lookAtAudit(text, look)
	case shape == envelope.Other && hasPrefix(text, "AUDIT: id="):
		look.format = auditFormat
	case shape == envelope.Other && !dated:
	case f == httpLog && !k.Keep.Requests && k.Keep.isFastHTTP(message):
		look.quick = true
	case f != nil:
		look.format = f.name
	case isConsoleRoundTrip(shape, message):
		look.format = roundTrip.name
	case isControllerLine(shape, text, message):
		look.format = controllerLine.name
	}
	if k.Keep.Facts && mayAlsoRemark(look.format) && shape != envelope.Audit {
		// What a line with no frame holds depends on who wrote it.
		look.remark = shape == envelope.Other || mayHoldFact(text, shape, message)
	}
	if look.format != "" || look.remark && shape != envelope.Other {
		look.text = k.textOf(text)
	}
}

func (k *Looker) textOf(line []byte) string {
	if k.Borrows {
		return stringOf(line)
	}
	return k.texts.copyOf(line)
}

// lookAtAudit sums up an event that is of no use to the join, if traffic or a reconcile may want it.
func (k *Looker) lookAtAudit(text []byte, look *Look) {
	keep := &k.Keep
	if !keep.OnlyRequests && !keep.isFastAudit(text) {
		look.format = auditFormat
		return
	}
	look.counts = keep.Requests
	if !keep.Requests && (keep.OnlyRequests || isNoReconciles(text)) {
		look.quick = true
		return
	}
	ended, ok := k.quick.read(text)
	if !ok {
		look.format = auditFormat
		return
	}
	look.quick = true
	if ended {
		start := len(k.summaries)
		k.summaries = k.quick.Append(k.summaries)
		look.rest, look.due = k.summaries[start:], k.quick.Due()
	}
}

// lookAtBlock takes a message that holds one line of a block, or several that JSON, syslog or a paste put on one.
func (k *Looker) lookAtBlock(line []byte, shape envelope.Shape, message, id []byte, look *Look) {
	look.kind = ofBlock
	markerLength := len("Trace[]:") + len(id)
	var text string
	switch shape {
	case envelope.ZapJSON:
		look.text = `{"ts":` + gjson.GetBytes(line, "ts").Raw + "}"
		text = string(message[:markerLength]) + gjson.Parse(`"`+string(message[markerLength:])).Str
	case envelope.Console, envelope.Trace:
		text = k.texts.copyOf(message)
	default:
		whole := k.texts.copyOf(line)
		look.text, text = whole[:len(line)-len(message)], whole[len(line)-len(message):]
	}
	marker := text[:markerLength]
	look.blockID = marker[len("Trace[") : len(marker)-len("]:")]
	text, look.rest = cutAfterEnd(text, marker)
	text = text[len(marker):]
	first := len(k.blockLines)
	for more := true; more; {
		var logged string
		logged, text, more = strings.Cut(text, marker)
		// With one line more than a block may have, the Scanner refuses it.
		more = more && len(k.blockLines)-first <= maxBlockLines
		if more {
			logged = trimSeparator(logged)
		}
		// The space before a fold is part of the line.
		if trimmed := lineEnd.trimRight(logged); logged[len(trimmed):] != " " || hasTail(trimmed) {
			logged = trimmed
		}
		k.blockLines = append(k.blockLines, newBlockLine(logged, repair(logged)))
	}
	look.blockLines = k.blockLines[first:]
}

// cutAfterEnd splits off what a paste put on the same line as a block's END.
func cutAfterEnd(message, marker string) (block string, rest []byte) {
	const longestEnd = 128
	for end := 0; ; {
		i := strings.Index(message[end:], "] END ")
		if i < 0 {
			return message, nil
		}
		end += i + len("] END")
		line := message[max(0, end-longestEnd):end]
		if i := strings.LastIndex(line, marker); i >= 0 && isEnd(line[i+len(marker):]) {
			return message[:end], []byte(space.trimLeft(message[end:]))
		}
	}
}

var (
	lineEnd    = setOf(" \r\n")
	whiteSpace = setOf(" \t\r\n")
)

func trimSeparator(line string) string {
	line = whiteSpace.trimRight(line)
	for _, separator := range []string{"#012", "#015", `\n`, `\r`, "<br>"} {
		line = strings.TrimSuffix(line, separator)
	}
	return line
}
