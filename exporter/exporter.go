// Package exporter sends finished spans to an OTLP endpoint, over gRPC or HTTP.
//
// It takes [ptrace.Traces], whose ids and times are already given, where the
// OpenTelemetry SDK's exporters take only the SDK's own spans. It holds nothing
// back: when [Exporter.Export] returns nil, the endpoint has answered for every
// span, and [Exporter.Totals] says how many of them it kept.
package exporter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// An endpoint that has never answered is probably the wrong one, and the user
// should hear so soon. One that has answered deserves time to recover.
const (
	firstBatchTimeout = 5 * time.Second
	laterBatchTimeout = 30 * time.Second
)

// Exporter sends spans to one endpoint. It is safe for concurrent use.
type Exporter struct {
	destination destination
	client      otlptrace.Client
	// answered is set once the endpoint has taken a batch, or has said that it is busy.
	answered atomic.Bool

	mu     sync.Mutex
	totals Totals
}

// Totals counts spans by what became of them. The spans of a batch that ended
// in an error are in neither count.
type Totals struct {
	// Delivered spans were accepted by the endpoint.
	Delivered int
	// Rejected spans were refused in a partial success, or were too large to send.
	Rejected int
	// Reason is the first explanation given for a rejection. While nothing is
	// rejected, it is the endpoint's warning, if there was one.
	Reason string
}

// New returns an Exporter. It does not connect: an endpoint that is down shows
// in the first Export.
func New(ctx context.Context, settings Settings) (*Exporter, error) {
	dest, err := settings.resolve()
	if err != nil {
		return nil, err
	}
	client, err := newClient(dest)
	if err != nil {
		return nil, err
	}
	if err := client.Start(ctx); err != nil {
		return nil, fmt.Errorf("start the OTLP client for %s: %w", dest, err)
	}
	return &Exporter{destination: dest, client: client}, nil
}

// Export sends traces, in as many requests as their size needs, and stops at
// the first request that still fails after its retries. If a longer timeout
// might have helped, [os.IsTimeout] is true of the error. A partial success is
// not an error, and nor is a span that is too large: see [Exporter.Totals].
// Each call waits for the endpoint, so pass many traces at a time.
func (e *Exporter) Export(ctx context.Context, traces ptrace.Traces) error {
	batches, oversized, err := split(traces)
	if err != nil {
		return err
	}
	if oversized > 0 {
		e.count(Totals{Rejected: oversized, Reason: "a span is larger than the 4 MiB that an OTLP request may hold"})
	}
	for _, b := range batches {
		if err := e.send(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

// Totals returns the counts so far.
func (e *Exporter) Totals() Totals {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.totals
}

// Endpoint returns where spans go, for messages: host:port for gRPC, and the
// URL for HTTP.
func (e *Exporter) Endpoint() string {
	return e.destination.String()
}

// Shutdown closes the connection. The Exporter cannot be used afterwards.
func (e *Exporter) Shutdown(ctx context.Context) error {
	return e.client.Stop(ctx)
}

// send delivers a batch, in halves if the endpoint finds it too large.
func (e *Exporter) send(ctx context.Context, b batch) error {
	err := e.uploadPatiently(ctx, b)
	rejected, reason, partial := partialSuccess(err)
	refused, isRefusal := errors.AsType[*refusal](err)
	switch {
	case err == nil || partial:
		e.answered.Store(true)
		rejected = min(rejected, len(b))
		e.count(Totals{Delivered: len(b) - rejected, Rejected: rejected, Reason: reason})
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("send to %s: %w", e.destination, context.Cause(ctx))
	case !isRefusal || refused.kind != tooLarge:
		return &sendError{destination: e.destination, timeout: e.batchTimeout(), cause: err}
	case len(b) == 1:
		e.count(Totals{Rejected: 1, Reason: "a single span is too large for it: " + refused.text})
		return nil
	}
	half := len(b) / 2
	if err := e.send(ctx, b[:half]); err != nil {
		return err
	}
	return e.send(ctx, b[half:])
}

// uploadPatiently offers a batch again for as long as the endpoint is busy and
// the timeout allows. It does not begin a pause that would outlast the timeout.
func (e *Exporter) uploadPatiently(ctx context.Context, b batch) error {
	began, request := time.Now(), b.request()
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = firstRetryDelay, maxRetryDelay
	var lastBusy error
	for {
		err := e.upload(ctx, request, began.Add(e.batchTimeout()))
		if lastBusy != nil && isDeadline(err) {
			return lastBusy // it says more than a request that was cut off
		}
		refused, isRefusal := errors.AsType[*refusal](err)
		if !isRefusal || refused.kind != busy {
			return err
		}
		lastBusy = err
		e.answered.Store(true)
		pause := max(refused.wait, pauses.NextBackOff())
		if pause >= e.batchTimeout()-time.Since(began) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func (e *Exporter) upload(ctx context.Context, request []*tracepb.ResourceSpans, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return e.client.UploadTraces(ctx, request)
}

func (e *Exporter) batchTimeout() time.Duration {
	switch {
	case e.destination.timeout > 0:
		return e.destination.timeout
	case e.answered.Load():
		return laterBatchTimeout
	default:
		return firstBatchTimeout
	}
}

func (e *Exporter) count(more Totals) {
	e.mu.Lock()
	defer e.mu.Unlock()
	firstRejection := more.Rejected > 0 && e.totals.Rejected == 0
	if e.totals.Reason == "" || firstRejection {
		e.totals.Reason = more.Reason
	}
	e.totals.Delivered += more.Delivered
	e.totals.Rejected += more.Rejected
}
