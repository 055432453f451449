package kubelagreceiver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/attrs"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/live"
	"github.com/kubelag/kubelag/receiver/kubelagreceiver/internal/metadata"
)

// tracesReceiver has no goroutine of its own. fileconsumer calls addLines from
// one goroutine for each file, and then, when all have ended, saves its offsets,
// which calls endPoll. Only then do the offsets and the held state agree.
type tracesReceiver struct {
	set       receiver.Settings
	config    *Config
	telemetry *metadata.TelemetryBuilder
	files     *fileconsumer.Manager
	matches   *matchWatcher
	offsets   *offsets
	sender    live.Sender
	// checkpoints is nil without storage.
	checkpoints *checkpoints

	mu     sync.Mutex
	stream *converter.Stream
	meter  live.Meter
	lines  []converter.Line
	// unsent are spans that the stream has let go of, and no consumer has yet accepted.
	unsent []ptrace.Traces
	// midPoll means that the stream may hold lines that the offsets do not count.
	midPoll bool
}

func newReceiver(set receiver.Settings, config *Config, next consumer.Traces) (*tracesReceiver, error) {
	settings, err := config.Conversion.Settings()
	if err != nil {
		return nil, err
	}
	r := &tracesReceiver{set: set, config: config}
	r.stream, err = converter.NewStream(settings, config.Conversion.MaxHeldBytes())
	if err != nil {
		return nil, err
	}
	r.files, err = config.Files.Build(set.TelemetrySettings, r.addLines)
	if err != nil {
		return nil, err
	}
	r.matches, err = newMatchWatcher(config.Files, set.Logger)
	if err != nil {
		return nil, err
	}
	next, err = observed(set, next)
	if err != nil {
		return nil, err
	}
	t, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	r.telemetry = t
	r.offsets = &offsets{values: map[string][]byte{}, saved: r.endPoll}
	r.sender = live.Sender{Next: next, Logger: set.Logger, Refused: t.ReceiverKubelagRefusedSpans}
	r.meter = live.Meter{Logger: set.Logger, Instruments: live.Instruments{
		Lines: t.ReceiverKubelagLines, Unreadable: t.ReceiverKubelagUnreadableEntries, Late: t.ReceiverKubelagLateEntries,
		Spans: t.ReceiverKubelagSpans, Joined: t.ReceiverKubelagJoinedCalls, Ambiguous: t.ReceiverKubelagAmbiguousCalls,
		Evicted: t.ReceiverKubelagEvictedEntries, Held: t.ReceiverKubelagHeld, ClockOffset: t.ReceiverKubelagClockOffset,
	}}
	return r, nil
}

// observed adds the metrics that every receiver has.
func observed(set receiver.Settings, next consumer.Traces) (consumer.Traces, error) {
	report, err := receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverID: set.ID, Transport: "file", ReceiverCreateSettings: set})
	if err != nil {
		return nil, err
	}
	return consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
		ctx, spans := report.StartTracesOp(ctx), traces.SpanCount()
		err := next.ConsumeTraces(ctx, traces)
		report.EndTracesOp(ctx, metadata.Type.String(), spans, err)
		return err
	}, consumer.WithCapabilities(next.Capabilities()))
}

func (r *tracesReceiver) Start(ctx context.Context, host component.Host) error {
	r.sender.Host = host
	r.config.warn(r.set.Logger)
	r.matches.checkIfDue(time.Now())
	if r.config.Storage != nil {
		store, err := openCheckpoints(ctx, host, r.set, r.config, r.telemetry.ReceiverKubelagCheckpointWritten)
		if err != nil {
			return err
		}
		saved := checkpoint{Files: r.offsets.values}
		if err := store.load(ctx, &saved, r.stream); err != nil {
			return errors.Join(fmt.Errorf("the checkpoint of %s in %s cannot be opened, and is left as it is: %w", r.set.ID, r.config.Storage, err), store.close(ctx))
		}
		r.checkpoints = store
		r.offsets.values = saved.Files
		r.unsent = saved.unsent
	}
	if r.offsets.hasPolled() {
		if err := r.readNewFilesWhole(); err != nil {
			return err
		}
	}
	return r.files.Start(r.offsets)
}

// readNewFilesWhole overrides start_at, which is for the first run only: a file
// that an earlier run did not see has appeared since. fileconsumer does the same
// by itself, but only if that run saw at least one file.
func (r *tracesReceiver) readNewFilesWhole() error {
	config := r.config.Files
	config.StartAt = "beginning"
	files, err := config.Build(r.set.TelemetrySettings, r.addLines)
	if err != nil {
		return err
	}
	r.files = files
	return nil
}

// pacing is how often a file that is ahead of the others asks whether it still is.
const pacing = 5 * time.Millisecond

// addLines blocks instead of failing, since fileconsumer would drop the lines.
func (r *tracesReceiver) addLines(ctx context.Context, tokens [][]byte, attributes map[string]any, last int64, _ []int64) error {
	path, _ := attributes[attrs.LogFilePath].(string)
	source := converter.Source{Path: path}
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.stream.Ahead(source, time.Now()) && ctx.Err() == nil {
		r.mu.Unlock()
		time.Sleep(pacing)
		r.mu.Lock()
	}
	if ctx.Err() != nil {
		return nil // the offset stays back, and an error would only be logged
	}
	r.lines = r.lines[:0]
	r.midPoll = true
	for i, token := range tokens {
		r.lines = append(r.lines, converter.Line{Text: token, Number: int(last) - len(tokens) + i + 1})
	}
	batches := r.stream.Add(source, r.lines, time.Now())
	clear(r.lines)
	if len(batches) > 0 {
		r.deliver(ctx, batches)
	}
	return nil
}

func (r *tracesReceiver) deliver(ctx context.Context, batches []ptrace.Traces) {
	r.meter.Record(ctx, r.stream)
	began := time.Now()
	r.unsent = r.sender.Send(ctx, append(r.unsent, batches...))
	r.stream.Pause(time.Since(began))
}

// endPoll runs when every file has been read to its end.
func (r *tracesReceiver) endPoll(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.midPoll = false
	r.matches.checkIfDue(time.Now())
	r.deliver(ctx, r.stream.Advance(time.Now()))
	if r.checkpoints != nil && ctx.Err() == nil {
		r.checkpoints.saveIfDue(&checkpoint{Files: r.offsets.values, unsent: r.unsent}, r.stream)
	}
}

func (r *tracesReceiver) Shutdown(ctx context.Context) error {
	defer r.telemetry.Shutdown()
	r.offsets.stop()
	err := r.files.Stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	if store := r.checkpoints; store != nil {
		// In mid-poll the last checkpoint stands, and what followed it will be read again.
		r.checkpoints = nil
		if !r.midPoll {
			err = errors.Join(err, store.save(ctx, &checkpoint{Files: r.offsets.values, unsent: r.unsent}, r.stream))
		}
		return errors.Join(err, store.close(ctx))
	}
	if r.config.Storage != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, live.ShutdownTimeout)
	defer cancel()
	r.deliver(ctx, r.stream.Flush())
	if len(r.unsent) > 0 {
		err = errors.Join(err, fmt.Errorf("%d spans were not accepted before shutdown, and are lost", live.CountSpans(r.unsent)))
	}
	r.unsent = nil
	return err
}
