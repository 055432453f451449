// Package spans writes the join's trees as OpenTelemetry spans. docs/spans.md
// describes the result, which is a public contract.
package spans

import (
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/draft"
	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
)

// Settings are the choices that change a span.
type Settings struct {
	Cluster string
	// Resource is added to every resource.
	Resource map[string]string
	// LinkCallers links a request to its caller's span instead of putting it under it.
	LinkCallers bool
	// Sources adds the file and line to each span that has one.
	Sources bool
	// Quotes adds the line itself.
	Quotes bool
}

// Builder writes trees. It is not safe for concurrent use: make one for each goroutine.
type Builder struct {
	Settings
	salt      salt
	sheet     draft.Sheet
	nodes     nodes
	resources resources
	fieldKeys map[string]string
	proto     draft.Proto
}

// NewBuilder returns a Builder.
func NewBuilder(s Settings) *Builder {
	return &Builder{Settings: s, salt: saltOf(s.Cluster), fieldKeys: map[string]string{}}
}

// Traces writes trees as one batch.
func (b *Builder) Traces(plans ...Plan) ptrace.Traces {
	batch := draft.NewPdata()
	b.write(plans, batch.Add)
	return batch.Traces()
}

// Proto is Traces as protobuf, which is valid until the next call.
func (b *Builder) Proto(plans ...Plan) []byte {
	b.write(plans, b.proto.Add)
	return b.proto.Take()
}

func (b *Builder) write(plans []Plan, add func(*draft.Span)) {
	b.resources.startBatch()
	for _, p := range plans {
		b.sheet.Clear()
		b.nodes.used = 0
		b.addTree(p)
		for _, s := range b.sheet.Spans {
			add(s)
		}
	}
}

func (b *Builder) addTree(p Plan) {
	switch {
	case p.Request != nil:
		b.addRequest(p.Request)
	case p.Call != nil:
		b.addCall(p.Call, place{trace: b.traceOf(p.Call.ID())})
	case p.Event != nil:
		b.addEvent(p.Event)
	default:
		b.addReconcile(p.Reconcile)
	}
}

// TraceID is the id that a tree is written with.
func (b *Builder) TraceID(t join.Tree) pcommon.TraceID {
	switch {
	case t.Request != nil:
		return b.requestPlace(t.Request.Ref()).trace
	case t.Call != nil:
		return b.traceOf(t.Call.ID())
	case t.Event != nil:
		return b.traceOf(t.Event.ID())
	}
	return b.traceOf(t.Reconcile.ID())
}

// place is where in a trace a span goes.
type place struct {
	trace  pcommon.TraceID
	parent pcommon.SpanID
}

func (p place) under(parent pcommon.SpanID) place { return place{p.trace, parent} }

// span is a span that is being written.
type span struct{ *draft.Span }

// newSpan starts a span of the process that wrote r.
func (b *Builder) newSpan(r *record.Record, at place, id pcommon.SpanID, name string, start, end record.Time) span {
	s := b.sheet.Add()
	s.Resource = b.resourceOf(r)
	s.Trace, s.Parent, s.ID = at.trace, at.parent, id
	s.Name = name
	s.Kind = ptrace.SpanKindInternal
	s.Start = pcommon.Timestamp(start)
	// Jaeger rewrites a span with no length, and then no longer merges its repeats.
	s.End = pcommon.Timestamp(max(start+1, end))
	return span{s}
}

func (s span) millis(key string, d time.Duration) {
	s.PutDouble(key, float64(d.Microseconds())/1000)
}

func (s span) fail(kind, message string) {
	s.Failed, s.Message = true, message
	s.Text(attr.ErrorType, kind)
}

func (s span) event(name string, at record.Time) *draft.Event {
	e := &draft.Event{Name: name, Time: pcommon.Timestamp(at)}
	s.Events = append(s.Events, e)
	return e
}

// errorType gives a message one of a few types, as metrics need.
func errorType(message string) string {
	switch {
	case strings.Contains(message, "timed out"), strings.Contains(message, "timeout"), strings.Contains(message, "deadline exceeded"):
		return "timeout"
	case strings.Contains(message, "canceled"):
		return "canceled"
	}
	return "_OTHER"
}

func (s span) link(to place, relation string) *draft.Link {
	l := s.AddLink()
	l.Trace, l.Span = to.trace, to.parent
	l.Text(attr.Relation, relation)
	return l
}

// describeSource says where a span was read, and what was done to its times.
func (b *Builder) describeSource(s span, r *record.Record, offset time.Duration) {
	switch r.Doubt & (record.ZoneAssumed | record.YearAssumed) {
	case record.ZoneAssumed:
		s.Text(attr.Assumed, "zone")
	case record.YearAssumed:
		s.Text(attr.Assumed, "year")
	case record.ZoneAssumed | record.YearAssumed:
		s.Text(attr.Assumed, "year,zone")
	}
	if r.Doubt&record.WholeSeconds != 0 {
		s.Text(attr.Estimated, attr.Position)
	}
	if offset != 0 {
		s.millis(attr.ClockOffset, offset)
	}
	if r.Jump != 0 {
		s.millis(attr.ClockJump, r.Jump)
	}
	if b.Sources {
		s.Text(attr.File, r.Origin.File)
		s.Number(attr.Line, r.Line)
	}
	if b.Quotes {
		s.Text(attr.Quote, quoteOf(r))
	}
}

// quoteOf writes an audit event or an HTTP line from its fields, which have no bodies and no command.
func quoteOf(r *record.Record) string {
	q := r.Request
	if q == nil {
		return r.Quote
	}
	t := kube.ParseURI(q.URI)
	quote := make([]byte, 0, 256)
	quote = appendQuoted(append(quote, "verb="...), q.Verb)
	quote = appendQuoted(append(quote, " requestURI="...), strings.TrimSuffix(t.Path+"?"+t.Query, "?"))
	for _, field := range [][2]string{{" user=", q.User}, {" userAgent=", q.UserAgent}, {" status=", q.Message}} {
		if field[1] != "" {
			quote = appendQuoted(append(quote, field[0]...), field[1])
		}
	}
	return string(strconv.AppendInt(append(quote, " code="...), int64(q.Status), 10))
}

// appendQuoted is strconv.AppendQuote, several times as quick for text that needs no escape.
func appendQuoted(dst []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(dst, text)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}
