package live

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/diagnose"
	"github.com/kubelag/kubelag/internal/diagnose/signal"
	"github.com/kubelag/kubelag/internal/live/measure"
	"github.com/kubelag/kubelag/internal/live/runner"
	"github.com/kubelag/kubelag/internal/model/redact"
	"github.com/kubelag/kubelag/internal/model/tap"
)

// PipelineSettings describe one cluster's Pipeline.
type PipelineSettings struct {
	Conversion Conversion
	// Cluster takes the place of the Conversion's.
	Cluster  string
	MaxBytes int
	Outputs  *Outputs
	Meter    Meter
}

// Pipeline reads one cluster's logs once, and makes of them each signal that has an output.
// Only WaitTurn may be called beside its other methods.
type Pipeline struct {
	*runner.Runner
	conversion Conversion
	outputs    *Outputs
	meter      Meter
	signals    signal.Settings
	// cluster is the name that the output has.
	cluster string
	// metrics is nil without an output for them.
	metrics    *measure.Metrics
	metricsDue time.Time
	// unsent is what is final, and no consumer has yet accepted.
	unsent runner.Output
	// delivered counts the deliveries, for Progress.
	delivered int64
}

// NewPipeline must be called once the outputs are all known.
func NewPipeline(s PipelineSettings) (*Pipeline, error) {
	settings, err := s.Conversion.Settings()
	if err != nil {
		return nil, err
	}
	settings.Cluster = s.Cluster
	out := s.Outputs
	p := &Pipeline{conversion: s.Conversion, outputs: out, meter: s.Meter, cluster: s.Cluster, signals: signal.Settings{Cluster: s.Cluster, Sources: settings.Sources}}
	if settings.Redact {
		p.signals.Redactor = redact.New(settings.RedactKey)
		p.cluster = p.signals.Redactor.Cluster(s.Cluster)
	}
	settings.Tap = &tap.Tap{Only: out.Traces == nil}
	if out.Metrics != nil {
		p.metrics = measure.New(s.Conversion.Metrics, p.cluster, time.Now())
		p.metricsDue = time.Now().Add(s.Conversion.Metrics.FlushInterval)
		settings.Tap.Request = p.metrics.AddRequest
	}
	p.Runner, err = runner.New(runner.Settings{
		Converter: settings, MaxBytes: s.MaxBytes, Deliver: p.deliver, Late: p.warnOfLateness,
		Diagnose: out.Logs != nil || out.Metrics != nil || s.Conversion.IncidentTraces,
	})
	return p, err
}

func (p *Pipeline) warnOfLateness(late runner.Lateness) {
	message := "A log arrives later than the others. It is waited for from now on, up to window. Set max_delay so that its first lines are joined too."
	if p.conversion.MaxDelay > 0 {
		message = "A log arrives later than max_delay allows, and its lines may not be joined. Raise max_delay."
	}
	p.meter.Logger.Warn(message, zap.String("path", late.Path), zap.Stringer("behind", late.Behind), zap.Stringer("max_delay", late.MaxDelay))
}

// Add takes the next lines of a source. It blocks while a consumer does not accept what they make final.
func (p *Pipeline) Add(ctx context.Context, from converter.Source, lines []converter.Line) {
	before := p.delivered
	p.Runner.Add(ctx, from, lines)
	// A long backlog should show in the metrics before it ends.
	if p.delivered != before {
		p.record(ctx)
	}
}

// Advance moves time on, and sends the metrics if they are due. Call it several times a second.
func (p *Pipeline) Advance(ctx context.Context) {
	p.sendUnsent(ctx) // from a checkpoint
	p.Runner.Advance(ctx)
	p.record(ctx)
}

func (p *Pipeline) record(ctx context.Context) {
	p.meter.record(ctx, p.Status())
	if !time.Now().Before(p.metricsDue) {
		p.SendMetrics(ctx)
	}
}

// SendMetrics sends the metrics now, if they have an output.
func (p *Pipeline) SendMetrics(ctx context.Context) {
	if p.metrics == nil {
		return
	}
	p.metricsDue = time.Now().Add(p.conversion.Metrics.FlushInterval)
	p.outputs.sendMetrics(ctx, p.metrics.Take(time.Now(), p.OpenIncidents()))
}

// Flush delivers everything as if the logs had ended. It returns the number of spans and events that were not accepted before ctx ended.
func (p *Pipeline) Flush(ctx context.Context) (lost int) {
	p.sendUnsent(ctx)
	p.Runner.Flush(ctx)
	p.meter.record(ctx, p.Status())
	p.SendMetrics(ctx)
	lost = len(p.unsent.Events)
	for _, traces := range p.unsent.Traces {
		lost += traces.SpanCount()
	}
	p.unsent = runner.Output{}
	return lost
}

// Progress changes whenever a new checkpoint would save work after a crash.
func (p *Pipeline) Progress() int64 { return p.Status().Lines + p.delivered }

func (p *Pipeline) deliver(ctx context.Context, out runner.Output) {
	p.delivered++
	p.unsent.Events = append(p.unsent.Events, out.Events...)
	p.unsent.Traces = append(p.unsent.Traces, out.Traces...)
	for _, event := range out.Events {
		if p.conversion.IncidentTraces && event.State == diagnose.Closed {
			p.unsent.Traces = append(p.unsent.Traces, signal.Traces([]diagnose.Incident{event.Incident}, p.signals))
		}
	}
	p.sendUnsent(ctx)
}

// sendUnsent sends the events first, since somebody may be paged by them.
func (p *Pipeline) sendUnsent(ctx context.Context) {
	if len(p.unsent.Events) > 0 && p.outputs.Logs != nil {
		done := p.outputs.sendLogs(ctx, signal.Logs(p.unsent.Events, p.cluster))
		if !done {
			return
		}
	}
	p.unsent.Events = nil
	if p.outputs.Traces == nil {
		p.unsent.Traces = nil
	}
	p.unsent.Traces = p.outputs.sendTraces(ctx, p.unsent.Traces, p.noteAccepted)
}

func (p *Pipeline) noteAccepted(traces ptrace.Traces) {
	if p.metrics != nil {
		p.metrics.AddSent(traces)
	}
}
