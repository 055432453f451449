package parse

import (
	"strings"

	"github.com/kubelag/kubelag/converter/internal/envelope"
)

// An apiserver's log is nearly all runs of noise, and blocks whose lines stand
// together and undamaged. A Scanner with nothing open takes such a run in one
// step. Whatever is not as expected ends the run, and goes line by line. FuzzRuns holds the two ways equal.

// run starts with a klog line. Its texts are bare lines, and are borrowed.
type run struct {
	kind runKind
	// bytes counts the lines after the first, with a newline each.
	bytes int
	// last is the latest line of noise.
	last []byte

	// frame is the klog header of the block, and marker its "Trace[N]:".
	frame, marker string
	block         *blockText
}

type runKind uint8

const (
	noRun runKind = iota
	// noiseRun is klog lines of one minute. Only the first and the last can tell a Scanner anything.
	noiseRun
	unendedBlock
	wholeBlock
)

func (r *run) isOpen() bool { return r.kind == noiseRun || r.kind == unendedBlock }

func (k *Looker) startRun(r *run, klog []byte) bool {
	message := klogMessage(klog)
	r.bytes = 0
	if k.isNoise(klog, message) {
		r.kind, r.last = noiseRun, klog
		return true
	}
	id := envelope.TraceID(message)
	if id == nil {
		return false
	}
	markerLength := len("Trace[]:") + len(id)
	marker, header := stringOf(message[:markerLength]), stringOf(message[markerLength:])
	if !isUsualHeader(header) {
		return false
	}
	r.kind, r.frame, r.marker = unendedBlock, stringOf(klog[:len(klog)-len(message)]), marker
	r.block = next(&k.blocks)
	*r.block = blockText{ID: stringOf(id), Header: header, Body: r.block.Body[:0], Bytes: len(header)}
	return true
}

func (k *Looker) extendRun(r *run, line []byte) bool {
	if r.kind == noiseRun {
		if !isKlogOfMinute(line, r.last) || !k.isNoise(line, klogMessage(line)) {
			return false
		}
		r.last = line
	} else if !r.addBlockLine(stringOf(line)) {
		return false
	}
	r.bytes += len(line) + 1
	return true
}

// isKlogOfMinute reports whether a line is klog's, and of the same minute as another that is.
func isKlogOfMinute(line, other []byte) bool {
	const seconds = len("I0102 15:04:")
	return len(line) > seconds+1 && klogLevels[line[0]] != "" && [seconds - 1]byte(line[1:]) == [seconds - 1]byte(other[1:]) &&
		line[seconds]-'0' <= 9 && line[seconds+1]-'0' <= 9
}

// isNoise is true only of a klog line of which Look would make nothing.
func (k *Looker) isNoise(line, message []byte) bool {
	return !hasPrefix(message, "Trace") && line[len(line)-1] != '<' && envelope.ShapeOf(relayedLine(message)) == envelope.Other &&
		formatOf(message) == nil && !isControllerMessage(message) && (!k.Keep.Facts || !mayHoldFact(line, envelope.Klog, message))
}

func (r *run) addBlockLine(line string) bool {
	b := r.block
	text, isOwn := strings.CutPrefix(line, r.marker)
	n := len(b.Body)
	if !isOwn || n > 0 && text == b.Body[n-1] || n == maxBlockLines-1 || r.bytes+len(b.Header)+len(line) > maxBlockBytes/2 {
		return false
	}
	if isUsualEnd(text) {
		r.kind, b.Ended = wholeBlock, true
	} else if !isUsualItem(text) {
		return false
	}
	b.Body = append(b.Body, text)
	b.Bytes += len(text)
	return true
}

// A paste can put several lines of a block on one. All of that needs a closing bracket within the line.

func isUsualHeader(text string) bool {
	_, hasTail := cutUsualHeaderTail(text)
	return hasTail && startsWithName(text, " ") && strings.IndexByte(text, ']') < 0
}

func isUsualItem(text string) bool {
	tail, hasTail := cutUsualItemTail(text)
	text = space.trimLeft(tail.before)
	return hasTail && (startsWithName(text, "[") || startsWithName(text, "---")) && strings.IndexByte(text, ']') < 0
}

// startsWithName is false for a name whose quotation marks need repair.
func startsWithName(text, before string) bool {
	text, found := strings.CutPrefix(text, before)
	return found && len(text) > 1 && text[0] == '"' && text[1] != '"'
}

// isUsualEnd knows ` [618.15196ms] [618.15196ms] END`.
func isUsualEnd(text string) bool {
	text, ends := strings.CutSuffix(text, "s] END")
	if !ends || !strings.HasPrefix(text, " [") {
		return false
	}
	first, second := cutByte(text[len(" ["):], ']')
	return strings.HasSuffix(first, "s") && first[0]-'0' <= 9 && strings.HasPrefix(second, " [") && strings.IndexByte(second, ']') < 0
}

// takes reports whether the lines before a run have left nothing open that it could be part of.
func (s *Scanner) takes(r *run) bool {
	if len(s.Queue) > 0 || s.Value != nil || s.Alias != nil {
		return false
	}
	return r.kind == noiseRun || r.kind == wholeBlock && !s.lastTraceLine.equals(r.block.ID, r.block.Header)
}

func (s *Scanner) addRun(first *envelope.Line, r *run) {
	s.Position += int64(len(first.Text)) + 1
	s.noteKlog(first)
	s.Position += int64(r.bytes)
	if r.kind == noiseRun {
		s.lastKlog.set(first.Origin, r.last, s.Position)
		return
	}
	b := r.block
	s.Continues = ""
	s.lastTraceLine.set(first.Origin, b.ID, b.Body[len(b.Body)-1])
	s.fillEntry(&s.emitted, first, blockFormat, r.frame)
	s.emitted.Block = b
	s.to.Entry(&s.emitted)
}
