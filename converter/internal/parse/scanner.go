package parse

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/kubelag/kubelag/converter/internal/calendar"
	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

// Scanner picks the entries out of one source's lines. Most lines are noise,
// and leave it without having been copied or decoded.
type Scanner struct {
	State
	keep  Keep
	tally *tally.Tally
	emit  func(*Entry)
	// Count, if set, gets the quick audit events that Keep asks for, in place of their entries. It must not keep the summary.
	Count   func(*record.Summary[[]byte], *envelope.Line)
	quick   quickAudit
	counted int

	open map[string]*queued
	// The starts of the last klog line and of the last line that may show a zone, as neighbours in time.
	lastKlog, lastZoned neighbour
	// zone is what the line at position zoneFrom showed, and told is the last zone that was passed on.
	zone, told calendar.Hint
	zoneFrom   int64
	// journalToldAt is the position at which the journal's zone was last passed on.
	journalToldAt int64
	// lastTraceLine is the number and the text of the last line of a block.
	lastTraceLine   [2]string
	lastTraceOrigin *record.Origin
}

// State is what a Scanner carries from one line to the next.
type State struct {
	// Queue holds entries, in order, behind the oldest block that is still open.
	Queue []*queued `json:"queue,omitempty"`
	// Position counts the bytes scanned, and so orders and ages the queue.
	Position int64 `json:"position,omitempty"`
	// Value is a klog line whose value goes on over the next lines.
	Value *openValue `json:"value,omitempty"`
	Stray stray      `json:"stray,omitzero"`
	Alias *alias     `json:"alias,omitempty"`
	// Continues is the block whose last line lacks its end.
	Continues string `json:"continues,omitempty"`
	// Folded means that a terminal has broken the source's long lines.
	Folded bool `json:"folded,omitempty"`
	// Title is a date above the log, which may be all that gives its year.
	Title record.Time `json:"title,omitempty"`
	// KernelMinute is the last time that dmesg printed. It prints one when the minute changes.
	KernelMinute record.Time `json:"kernel_minute,omitempty"`
	// Rewound is the local time from which klog's clock last went back.
	Rewound record.Time `json:"rewound,omitempty"`
}

// IsSound reports whether a State that was read back can be scanned on from.
func (s *State) IsSound() bool {
	return (s.Value == nil || s.Value.Origin != nil && envelope.ShapeOf(s.Value.Lines) == envelope.Klog) &&
		(s.Alias == nil || s.Alias.Origin != nil) &&
		!slices.ContainsFunc(s.Queue, func(q *queued) bool { return q == nil || !q.IsSound() || q.Open && q.Block == nil })
}

type openValue struct {
	Entry
	Lines []byte `json:"lines"`
}

// NewScanner returns a Scanner that goes on from state.
func NewScanner(state State, keep Keep, t *tally.Tally, emit func(*Entry)) *Scanner {
	s := &Scanner{State: state, keep: keep, tally: t, emit: emit, open: map[string]*queued{}}
	for _, q := range s.Queue {
		if q.Open {
			s.open[q.Block.ID] = q
		}
	}
	return s
}

// Add takes the next line.
func (s *Scanner) Add(l *envelope.Line) {
	s.Position += int64(len(l.Text)) + 1
	if s.Alias != nil {
		s.undoForgedHeading(l)
	}
	if len(s.Queue) > 0 && (l.Swallowed || s.Value != nil && l.Shape == envelope.Other) {
		s.noteStray(l)
	}
	if l.Swallowed || s.Value != nil && s.continueValue(l) {
		return
	}
	// A paste may have the next block on the same line as an END.
	for pasted, rest := 0, s.scan(l); len(rest) > 0; pasted++ {
		if pasted == maxPasted {
			s.tally.Skip(tally.OverLimit, "more than 1,000 Trace blocks on one line", l.Origin.File, l.Number)
			break
		}
		s.Position++
		rest = s.scan(&envelope.Line{Text: rest, Number: l.Number, Origin: l.Origin, Stamp: l.Stamp, Shape: envelope.ShapeOf(rest)})
	}
	s.release()
}

const maxPasted = 1000

var markdownEscape = regexp.MustCompile(`\\+([][*_<>-])`)

func (s *Scanner) scan(l *envelope.Line) (rest []byte) {
	message := messageOf(l.Shape, l.Text)
	switch l.Shape {
	case envelope.Klog:
		if relayed := relayedLine(message); relayed != nil {
			return relayed
		}
		s.noteKlog(l)
		s.placeOrphans(l)
	case envelope.ZapJSON, envelope.Logfmt:
		s.noteZoned(l)
	}
	if id := envelope.TraceID(message); id != nil {
		return s.addTraceLines(l, string(id), message)
	}
	if hasPrefix(message, `Trace\[`) {
		return markdownEscape.ReplaceAll(l.Text, []byte("$1"))
	}
	if len(s.Queue) > 0 {
		s.addBetweenBlockLines(l)
	}
	if l.Shape == envelope.Klog && bytes.HasSuffix(l.Text, []byte("=<")) {
		s.Value = &openValue{Entry: s.entry(l, "", nil), Lines: slices.Clone(l.Text)}
		return nil
	}
	name := s.classify(l, message)
	if name != "" {
		s.enqueue(s.entry(l, name, l.Text))
	}
	if s.keep.Facts && mayAlsoRemark(name) {
		s.scanRemark(l, message)
	}
	return nil
}

// relayedLine returns the line of another program that a klog message is, as
// test runners and minikube log them. Further into a message, a client could have put it there.
func relayedLine(message []byte) []byte {
	marked := hasPrefix(message, "! ") || hasPrefix(message, "> ")
	if marked {
		message = message[2:]
	}
	if shape := envelope.ShapeOf(message); shape == envelope.Other || shape == envelope.Trace && !marked {
		return nil
	}
	return message
}

// classify names the format of a line that is worth parsing.
func (s *Scanner) classify(l *envelope.Line, message []byte) string {
	switch l.Shape {
	case envelope.Audit:
		if s.needsNoEntry(l) {
			s.tally.Fast++
			return ""
		}
		return auditFormat
	case envelope.Other:
		if hasPrefix(l.Text, "AUDIT: id=") {
			return auditFormat
		}
		if !l.Stamp.Dates() {
			s.readTitle(l)
			return ""
		}
	}
	switch f := formatOf(message); {
	case f == httpLog && !s.keep.Requests && s.keep.isFastHTTP(message):
		s.tally.Fast++
	case f != nil:
		return f.name
	case isConsoleRoundTrip(l.Shape, message):
		return roundTrip.name
	case isControllerLine(l.Shape, l.Text, message):
		return controllerLine.name
	}
	return ""
}

// needsNoEntry reports whether an audit event is of no use to the join, and has been counted if it is to be.
func (s *Scanner) needsNoEntry(l *envelope.Line) bool {
	if !s.keep.OnlyRequests && !s.keep.isFastAudit(l.Text) {
		return false
	}
	if !s.keep.Requests {
		return s.keep.OnlyRequests || isNoReconciles(l.Text) || s.summarise(l)
	}
	// The calendar finds the zone of an HTTP log by the ids that it shares with these.
	const forTheCalendar = 256
	s.counted++
	return s.counted%forTheCalendar != 1 && s.summarise(l)
}

// summarise reports whether an audit event could be read without an entry.
func (s *Scanner) summarise(l *envelope.Line) bool {
	if s.Count == nil {
		return false
	}
	ended, ok := s.quick.read(l.Text)
	if ok && ended {
		s.Count(&s.quick.Summary, l)
	}
	return ok
}

// Entry makes an entry of any line, to ask a Parser for its time.
func (s *Scanner) Entry(l *envelope.Line) Entry { return s.entry(l, "", l.Text) }

// FirstHeld returns the earliest entry with a time of its own that is held back, or nil.
func (s *Scanner) FirstHeld() *Entry {
	for _, q := range s.Queue[:min(len(s.Queue), 4)] {
		if q.Text != "" {
			return &q.Entry
		}
	}
	return nil
}

func (s *Scanner) entry(l *envelope.Line, format string, text []byte) Entry {
	e := Entry{Format: format, Origin: l.Origin, Line: l.Number, Shape: l.Shape, Text: string(text)}
	if l.Shape == envelope.Audit {
		return e
	}
	s.addHints(&e, l)
	return e
}

// continueValue collects klog's `key=<`, tab-indented lines, ` >`.
func (s *Scanner) continueValue(l *envelope.Line) bool {
	v := s.Value
	if l.Origin.Stream != v.Origin.Stream {
		return false
	}
	indented, bare := hasPrefix(l.Text, "\t"), bytes.TrimLeft(l.Text, " ")
	if l.Shape != envelope.Other && !indented || len(v.Lines) > maxBlockBytes {
		s.finishValue()
		return false
	}
	if !hasPrefix(bare, ">") {
		v.Lines = append(append(v.Lines, '\n'), l.Text...)
		return true
	}
	v.Lines = append(append(v.Lines, "\n "...), bare...)
	if !bytes.HasSuffix(bare, []byte("=<")) {
		s.finishValue()
	}
	return true
}

func (s *Scanner) finishValue() {
	v := s.Value
	s.Value = nil
	l := &envelope.Line{Text: v.Lines, Shape: envelope.Klog}
	message := messageOf(l.Shape, l.Text)
	enqueueAs := func(format string) {
		v.Format, v.Text = format, string(v.Lines)
		s.enqueue(v.Entry)
	}
	name := s.classify(l, message)
	if name != "" {
		enqueueAs(name)
	}
	if s.keep.Facts && mayAlsoRemark(name) && mayHoldFact(l, message) {
		enqueueAs(remarkFormat)
	}
}

// Waiting reports whether lines are held back, and for what. The mark changes when the wait does.
func (s *Scanner) Waiting() (mark int64, waiting bool) {
	if len(s.Queue) > 0 {
		return s.Queue[0].Position, true
	}
	return s.Position, s.Value != nil
}

// Held is about the number of bytes that are held back.
func (s *Scanner) Held() (n int) {
	for _, q := range s.Queue {
		n += q.Size()
	}
	if s.Value != nil {
		n += len(s.Value.Lines)
	}
	return n
}

// Flush gives up waiting for the rest of what began at or before a position.
func (s *Scanner) Flush(position int64) {
	if s.Value != nil && position >= s.Position {
		s.finishValue()
	}
	for len(s.Queue) > 0 && s.Queue[0].Position <= position {
		s.abandon(s.Queue[0])
		s.release()
	}
}
