package live

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/model/tree"
)

// maxBatchBytes is the default body limit of nginx, a common front to
// collectors, and a quarter of gRPC's, which leaves room for what processors add.
// An exporter drops the whole of a batch that its backend finds too large.
const maxBatchBytes = 1 << 20

// cut halves a batch until each part fits maxBatchBytes as OTLP protobuf. It
// cuts a tree only if that does not fit alone. A span that does not fit alone
// is left as a batch of its own, so that a refusal costs no other.
func cut(traces ptrace.Traces) []ptrace.Traces {
	if new(ptrace.ProtoMarshaler).TracesSize(traces) <= maxBatchBytes || traces.SpanCount() <= 1 {
		return []ptrace.Traces{traces}
	}
	inFirst := firstHalf(traces)
	first := copyIf(traces, func(span ptrace.Span) bool { return inFirst[span] })
	second := copyIf(traces, func(span ptrace.Span) bool { return !inFirst[span] })
	return append(cut(first), cut(second)...)
}

// firstHalf picks the spans of the earlier half of the trees, or half the spans of a lone tree.
func firstHalf(traces ptrace.Traces) map[ptrace.Span]bool {
	picked := map[ptrace.Span]bool{}
	if roots := tree.Roots(traces); len(roots) > 1 {
		for _, root := range roots[:len(roots)/2] {
			root.Walk(func(s *tree.Span) { picked[s.Span] = true })
		}
		return picked
	}
	half := traces.SpanCount() / 2
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if len(picked) == half {
					return picked
				}
				picked[span] = true
			}
		}
	}
	return picked
}

// copyIf copies the wanted spans, each under its resource and scope.
func copyIf(traces ptrace.Traces, wanted func(ptrace.Span) bool) ptrace.Traces {
	part := ptrace.NewTraces()
	for _, resource := range traces.ResourceSpans().All() {
		partResource := part.ResourceSpans().AppendEmpty()
		resource.Resource().CopyTo(partResource.Resource())
		partResource.SetSchemaUrl(resource.SchemaUrl())
		for _, scope := range resource.ScopeSpans().All() {
			partScope := partResource.ScopeSpans().AppendEmpty()
			scope.Scope().CopyTo(partScope.Scope())
			partScope.SetSchemaUrl(scope.SchemaUrl())
			for _, span := range scope.Spans().All() {
				if wanted(span) {
					span.CopyTo(partScope.Spans().AppendEmpty())
				}
			}
		}
		partResource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool { return scope.Spans().Len() == 0 })
	}
	part.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool { return resource.ScopeSpans().Len() == 0 })
	return part
}
