// Package spans writes the join's trees as OpenTelemetry spans. docs/spans.md
// describes the result, which is a public contract.
package spans

import (
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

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

// Builder gathers whole trees into one batch.
type Builder struct {
	Settings
	salt      salt
	traces    ptrace.Traces
	resources map[resource]ptrace.SpanSlice
	count     int
}

// NewBuilder returns an empty Builder.
func NewBuilder(s Settings) *Builder {
	return &Builder{Settings: s, salt: saltOf(s.Cluster), traces: ptrace.NewTraces(), resources: map[resource]ptrace.SpanSlice{}}
}

// Add writes a tree.
func (b *Builder) Add(t join.Tree) {
	switch {
	case t.Request != nil:
		b.addRequest(t.Request)
	case t.Call != nil:
		b.addCall(t.Call, place{trace: b.traceOf(t.Call.ID())})
	case t.Event != nil:
		b.addEvent(t.Event)
	default:
		b.addReconcile(t.Reconcile)
	}
}

// TraceID is the id that Add would give a tree.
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

// Len is the number of spans in the batch.
func (b *Builder) Len() int { return b.count }

// Take returns the batch and starts a new one.
func (b *Builder) Take() ptrace.Traces {
	traces := b.traces
	b.traces = ptrace.NewTraces()
	b.count = 0
	clear(b.resources)
	return traces
}

// place is where in a trace a span goes.
type place struct {
	trace  pcommon.TraceID
	parent pcommon.SpanID
}

func (p place) under(parent pcommon.SpanID) place { return place{p.trace, parent} }

// span is a span that is being written.
type span struct {
	ptrace.Span
	attributes pcommon.Map
}

func newSpan(in ptrace.SpanSlice, at place, id pcommon.SpanID, name string, start, end record.Time, attributes int) span {
	s := in.AppendEmpty()
	s.SetTraceID(at.trace)
	s.SetParentSpanID(at.parent)
	s.SetSpanID(id)
	s.SetName(name)
	s.SetKind(ptrace.SpanKindInternal)
	s.SetStartTimestamp(pcommon.Timestamp(start))
	// Jaeger rewrites a span with no length, and then no longer merges its repeats.
	s.SetEndTimestamp(pcommon.Timestamp(max(start+1, end)))
	s.Attributes().EnsureCapacity(attributes)
	return span{s, s.Attributes()}
}

func (s span) text(key, value string) {
	if value != "" {
		s.attributes.PutStr(key, value)
	}
}

func (s span) number(key string, value int) {
	if value != 0 {
		s.attributes.PutInt(key, int64(value))
	}
}

func (s span) flag(key string, value bool) {
	if value {
		s.attributes.PutBool(key, true)
	}
}

func (s span) millis(key string, d time.Duration) {
	s.attributes.PutDouble(key, float64(d.Microseconds())/1000)
}

func (s span) fail(kind, message string) {
	s.Status().SetCode(ptrace.StatusCodeError)
	s.Status().SetMessage(message)
	s.text(attr.ErrorType, kind)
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

func (s span) link(to place, relation string) pcommon.Map {
	l := s.Links().AppendEmpty()
	l.SetTraceID(to.trace)
	l.SetSpanID(to.parent)
	l.Attributes().PutStr(attr.Relation, relation)
	return l.Attributes()
}

// describeSource says where a span was read, and what was done to its times.
func (b *Builder) describeSource(s span, r *record.Record, offset time.Duration) {
	switch r.Doubt & (record.ZoneAssumed | record.YearAssumed) {
	case record.ZoneAssumed:
		s.text(attr.Assumed, "zone")
	case record.YearAssumed:
		s.text(attr.Assumed, "year")
	case record.ZoneAssumed | record.YearAssumed:
		s.text(attr.Assumed, "year,zone")
	}
	if r.Doubt&record.WholeSeconds != 0 {
		s.text(attr.Estimated, attr.Position)
	}
	if offset != 0 {
		s.millis(attr.ClockOffset, offset)
	}
	if r.Jump != 0 {
		s.millis(attr.ClockJump, r.Jump)
	}
	if b.Sources {
		s.text(attr.File, r.Origin.File)
		s.number(attr.Line, r.Line)
	}
	if b.Quotes {
		s.text(attr.Quote, quoteOf(r))
	}
}

// quoteOf writes an audit event or an HTTP line from its fields, which have no bodies and no command.
func quoteOf(r *record.Record) string {
	q := r.Request
	if q == nil {
		return r.Quote
	}
	t := kube.ParseURI(q.URI)
	var quote strings.Builder
	fmt.Fprintf(&quote, "verb=%q requestURI=%q", q.Verb, strings.TrimSuffix(t.Path+"?"+t.Query, "?"))
	for _, field := range [][2]string{{"user", q.User}, {"userAgent", q.UserAgent}, {"status", q.Message}} {
		if field[1] != "" {
			fmt.Fprintf(&quote, " %s=%q", field[0], field[1])
		}
	}
	return quote.String() + fmt.Sprintf(" code=%d", q.Status)
}
