package exporter

import (
	"fmt"

	"go.opentelemetry.io/collector/pdata/ptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const (
	// batchBytes fits the default body limit of nginx, a common front to collectors.
	batchBytes = 1 << 20
	// maxRequestBytes is gRPC's default limit. Only a lone span comes near it.
	maxRequestBytes = 4 << 20
	// framingBytes bounds the tag and length that precede a nested message.
	framingBytes = 6
)

// batch is the content of one export request. Any slice of it is a batch too.
type batch []scopedSpan

// scopedSpan is a span with the input's resource and scope that it came from.
type scopedSpan struct {
	resource *tracepb.ResourceSpans
	scope    *tracepb.ScopeSpans
	span     *tracepb.Span
}

// split cuts traces into batches, keeping their order. Spans that fit in no
// request are left out and counted.
func split(traces ptrace.Traces) (batches []batch, oversized int, err error) {
	resources, err := toProto(traces)
	if err != nil {
		return nil, 0, err
	}
	var current batch
	var currentBytes int // an upper bound
	for _, resource := range resources {
		for _, scope := range resource.ScopeSpans {
			headerBytes := proto.Size(emptyResource(resource)) + proto.Size(emptyScope(scope)) + 2*framingBytes
			for _, span := range scope.Spans {
				spanBytes := proto.Size(span) + framingBytes
				if headerBytes+spanBytes > maxRequestBytes {
					oversized++
					continue
				}
				if len(current) > 0 && currentBytes+headerBytes+spanBytes > batchBytes {
					batches = append(batches, current)
					current, currentBytes = nil, 0
				}
				if len(current) == 0 || current[len(current)-1].scope != scope {
					currentBytes += headerBytes
				}
				current = append(current, scopedSpan{resource, scope, span})
				currentBytes += spanBytes
			}
		}
	}
	if len(current) > 0 {
		batches = append(batches, current)
	}
	return batches, oversized, nil
}

// request puts the spans back under their resources and scopes.
func (b batch) request() (resources []*tracepb.ResourceSpans) {
	var previous scopedSpan
	var resource *tracepb.ResourceSpans
	var scope *tracepb.ScopeSpans
	for _, s := range b {
		if s.resource != previous.resource {
			resource = emptyResource(s.resource)
			resources = append(resources, resource)
		}
		if s.scope != previous.scope {
			scope = emptyScope(s.scope)
			resource.ScopeSpans = append(resource.ScopeSpans, scope)
		}
		scope.Spans = append(scope.Spans, s.span)
		previous = s
	}
	return resources
}

func emptyResource(like *tracepb.ResourceSpans) *tracepb.ResourceSpans {
	return &tracepb.ResourceSpans{Resource: like.Resource, SchemaUrl: like.SchemaUrl}
}

func emptyScope(like *tracepb.ScopeSpans) *tracepb.ScopeSpans {
	return &tracepb.ScopeSpans{Scope: like.Scope, SchemaUrl: like.SchemaUrl}
}

// toProto goes by way of the wire format, which is all that pdata and the OTLP
// clients have in common.
func toProto(traces ptrace.Traces) ([]*tracepb.ResourceSpans, error) {
	wire, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(traces)
	if err != nil {
		return nil, fmt.Errorf("encode spans: %w", err)
	}
	var data tracepb.TracesData
	if err := proto.Unmarshal(wire, &data); err != nil {
		return nil, fmt.Errorf("encode spans: %w", err)
	}
	return data.ResourceSpans, nil
}
