package draft

import (
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Pdata gathers spans into one ptrace.Traces.
type Pdata struct {
	traces     ptrace.Traces
	byResource []ptrace.SpanSlice
}

// NewPdata returns an empty batch.
func NewPdata() *Pdata { return &Pdata{traces: ptrace.NewTraces()} }

// Traces returns what was added.
func (p *Pdata) Traces() ptrace.Traces { return p.traces }

// Add copies a span.
func (p *Pdata) Add(from *Span) {
	if from.Resource.Index == len(p.byResource) {
		p.addResource(from.Resource)
	}
	s := p.byResource[from.Resource.Index].AppendEmpty()
	s.SetTraceID(from.Trace)
	s.SetSpanID(from.ID)
	s.SetParentSpanID(from.Parent)
	s.SetName(from.Name)
	s.SetKind(from.Kind)
	s.SetStartTimestamp(from.Start)
	s.SetEndTimestamp(from.End)
	from.copyTo(s.Attributes())
	for _, event := range from.Events {
		e := s.Events().AppendEmpty()
		e.SetName(event.Name)
		e.SetTimestamp(event.Time)
		event.copyTo(e.Attributes())
	}
	for _, link := range from.Links {
		l := s.Links().AppendEmpty()
		l.SetTraceID(link.Trace)
		l.SetSpanID(link.Span)
		link.copyTo(l.Attributes())
	}
	s.SetDroppedEventsCount(uint32(from.DroppedEvents))
	s.SetDroppedLinksCount(uint32(from.DroppedLinks))
	if from.Failed {
		s.Status().SetCode(ptrace.StatusCodeError)
		s.Status().SetMessage(from.Message)
	}
}

func (p *Pdata) addResource(r *Resource) {
	rs := p.traces.ResourceSpans().AppendEmpty()
	r.copyTo(rs.Resource().Attributes())
	scope := rs.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(r.Scope)
	p.byResource = append(p.byResource, scope.Spans())
}

func (a *Attributes) copyTo(m pcommon.Map) {
	m.EnsureCapacity(len(a.list))
	for i := range a.list {
		switch at := &a.list[i]; at.kind {
		case pcommon.ValueTypeInt:
			m.PutInt(at.key, int64(at.bits))
		case pcommon.ValueTypeDouble:
			m.PutDouble(at.key, math.Float64frombits(at.bits))
		case pcommon.ValueTypeBool:
			m.PutBool(at.key, at.bits != 0)
		case pcommon.ValueTypeSlice:
			m.PutEmptySlice(at.key).AppendEmpty().SetStr(at.text)
		default:
			m.PutStr(at.key, at.text)
		}
	}
}
