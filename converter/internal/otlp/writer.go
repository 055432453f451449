package otlp

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// spansOf yields each span, with no children, after the name of its scope.
func spansOf(traces ptrace.Traces) iter.Seq2[string, *tree.Span] {
	return func(yield func(string, *tree.Span) bool) {
		for _, rs := range traces.ResourceSpans().All() {
			for _, scope := range rs.ScopeSpans().All() {
				for _, s := range scope.Spans().All() {
					if !yield(scope.Scope().Name(), &tree.Span{Span: s, Resource: rs.Resource()}) {
						return
					}
				}
			}
		}
	}
}

// writer copies kubelag's own spans into a new batch, each under its resource.
type writer struct {
	traces    ptrace.Traces
	resources map[pcommon.Resource]ptrace.SpanSlice
	end       record.Time
}

func newWriter() *writer {
	return &writer{traces: ptrace.NewTraces(), resources: map[pcommon.Resource]ptrace.SpanSlice{}}
}

func (w *writer) add(s *tree.Span) {
	spans, known := w.resources[s.Resource]
	if !known {
		rs := w.traces.ResourceSpans().AppendEmpty()
		s.Resource.Attributes().CopyTo(rs.Resource().Attributes())
		scope := rs.ScopeSpans().AppendEmpty()
		scope.Scope().SetName(ownScope)
		spans = scope.Spans()
		w.resources[s.Resource] = spans
	}
	s.CopyTo(spans.AppendEmpty())
	w.end = max(w.end, endOf(s))
}

func (w *writer) pack() []byte {
	data, _ := new(ptrace.ProtoMarshaler).MarshalTraces(w.traces) // it has no way to fail
	return data
}

func unpack(data []byte) (ptrace.Traces, error) {
	return new(ptrace.ProtoUnmarshaler).UnmarshalTraces(data)
}

func startOf(s *tree.Span) record.Time { return record.Time(s.StartTimestamp()) }

func endOf(s *tree.Span) record.Time { return record.Time(s.EndTimestamp()) }

// spanKey identifies a span.
type spanKey struct {
	trace pcommon.TraceID
	span  pcommon.SpanID
}

func keyOf(s *tree.Span) spanKey { return spanKey{s.TraceID(), s.SpanID()} }
