package live

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
)

// ShutdownTimeout is how long a component that is stopping tries to deliver what it holds.
const ShutdownTimeout = 10 * time.Second

// Sender hands traces to the next consumer, and retries for as long as it takes.
type Sender struct {
	Next    consumer.Traces
	Host    component.Host
	Logger  *zap.Logger
	Refused metric.Int64Counter

	failing, warned atomic.Bool
}

// Send delivers batches in order, cut to a size that backends take, and returns
// those that are left when ctx ends. A batch that is refused for good is
// counted, and does not block the rest.
func (s *Sender) Send(ctx context.Context, batches []ptrace.Traces) (left []ptrace.Traces) {
	for len(batches) > 0 {
		batches = slices.Replace(batches, 0, 1, cut(batches[0])...)
		delivered := s.send(ctx, &batches[0])
		if !delivered {
			break
		}
		batches[0] = ptrace.Traces{}
		batches = batches[1:]
	}
	return batches
}

func (s *Sender) send(ctx context.Context, traces *ptrace.Traces) (done bool) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 10 * time.Millisecond
	pauses.MaxInterval = 5 * time.Second
	for ctx.Err() == nil {
		spans, offered := traces.SpanCount(), *traces
		if s.Next.Capabilities().MutatesData {
			// A retry must offer the same spans.
			offered = ptrace.NewTraces()
			traces.CopyTo(offered)
		}
		err := s.Next.ConsumeTraces(ctx, offered)
		if consumererror.IsPermanent(err) && ctx.Err() == nil {
			s.Refused.Add(ctx, int64(spans))
			if !s.warned.Swap(true) {
				s.Logger.Warn("Spans were refused for good and are dropped. Further refusals are only counted.", zap.Error(err))
			}
			err = nil
		}
		s.report(ctx, err)
		if err == nil {
			return true
		}
		if rest := (consumererror.Traces{}); errors.As(err, &rest) && !s.Next.Capabilities().MutatesData {
			*traces = rest.Data()
		}
		select {
		case <-ctx.Done():
		case <-time.After(pauses.NextBackOff()):
		}
	}
	return false
}

// report says when an outage begins and ends, and nothing in between.
func (s *Sender) report(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil, s.failing.Swap(err != nil) == (err != nil):
	case err != nil:
		s.Logger.Warn("Spans are not accepted. Retrying, and reading no more logs meanwhile.", zap.Error(err))
		componentstatus.ReportStatus(s.Host, componentstatus.NewRecoverableErrorEvent(err))
	default:
		s.Logger.Info("Spans are accepted again.")
		componentstatus.ReportStatus(s.Host, componentstatus.NewEvent(componentstatus.StatusOK))
	}
}

// CountSpans adds up the spans of several batches.
func CountSpans(batches []ptrace.Traces) (n int) {
	for _, traces := range batches {
		n += traces.SpanCount()
	}
	return n
}
