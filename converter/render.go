package converter

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/otlp"
	"github.com/kubelag/kubelag/converter/internal/spans"
	"github.com/kubelag/kubelag/internal/model/redact"
)

// finished is the trees of one batch of spans, before they are written.
type finished struct {
	plans []spans.Plan
	// links lead from their spans to the apiserver's native ones.
	links otlp.Links
	// read is set in place of plans if the trees came from OTLP files.
	read ptrace.Traces
}

// renderer writes finished trees. It is not safe for concurrent use: make one for each goroutine.
type renderer struct {
	builder *spans.Builder
	// redactor is nil without redaction.
	redactor *redact.Redactor
}

func newRenderer(s Settings) *renderer {
	return &renderer{spans.NewBuilder(s.spans()), s.redactor()}
}

func (r *renderer) traces(f finished) ptrace.Traces {
	traces := f.read
	if f.plans != nil {
		traces = r.builder.Traces(f.plans...)
		f.links.AddTo(traces)
	}
	if r.redactor != nil {
		r.redactor.Traces(traces)
	}
	return traces
}

// encode skips pdata where it can. The result is valid until the next call.
func (r *renderer) encode(f finished, m ptrace.Marshaler) ([]byte, error) {
	_, isProto := m.(*ptrace.ProtoMarshaler)
	if isProto && f.plans != nil && len(f.links) == 0 && r.redactor == nil {
		return r.builder.Proto(f.plans...), nil
	}
	return m.MarshalTraces(r.traces(f))
}
