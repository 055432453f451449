package kubelagreceiver

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/kubelag/kubelag/internal/live"
)

const checkpointKey = "checkpoint"

// checkpoints writes to the storage extension: seldom, and never in the way of delivery.
type checkpoints struct {
	client  storage.Client
	config  CheckpointConfig
	host    component.Host
	logger  *zap.Logger
	written metric.Int64Counter

	due time.Time
	// progress is what had been read and sent at the last checkpoint.
	progress        int64
	writing         sync.WaitGroup
	busy, unwritten atomic.Bool
}

func openCheckpoints(ctx context.Context, host component.Host, set receiver.Settings, config *Config, written metric.Int64Counter) (*checkpoints, error) {
	extension, ok := host.GetExtensions()[*config.Storage].(storage.Extension)
	if !ok {
		return nil, fmt.Errorf("storage: %q is not a storage extension of this service", config.Storage)
	}
	client, err := extension.GetClient(ctx, component.KindReceiver, set.ID, "")
	if err != nil {
		return nil, fmt.Errorf("storage: %w", err)
	}
	return &checkpoints{client: client, config: config.Checkpoint, host: host, logger: set.Logger, written: written, progress: -1}, nil
}

// load returns the files' offsets. It leaves the pipeline as it is if there is no checkpoint.
func (s *checkpoints) load(ctx context.Context, pipeline *live.Pipeline) (files map[string][]byte, err error) {
	data, err := s.client.Get(ctx, checkpointKey)
	if err != nil || data == nil {
		return map[string][]byte{}, err
	}
	return pipeline.Decode(data)
}

// saveIfDue takes a checkpoint now, and writes it in the background, since the disk may be stalling.
func (s *checkpoints) saveIfDue(pipeline *live.Pipeline, files map[string][]byte) {
	if time.Now().Before(s.due) || s.busy.Load() {
		return
	}
	progress := pipeline.Progress()
	if progress == s.progress && !s.unwritten.Load() {
		return
	}
	data, err := pipeline.Encode(files)
	paidOff := time.Duration(len(data)) * time.Second / time.Duration(s.config.MaxKiBPerSecond<<10)
	s.due = time.Now().Add(max(s.config.Interval, paidOff))
	s.progress = progress
	s.busy.Store(true)
	s.writing.Go(func() {
		defer s.busy.Store(false)
		if err == nil {
			err = s.write(context.Background(), data)
		}
		switch {
		case s.unwritten.Swap(err != nil) == (err != nil):
		case err != nil:
			s.logger.Warn("The checkpoint cannot be written. After a crash, more will be read again.", zap.Error(err))
			componentstatus.ReportStatus(s.host, componentstatus.NewRecoverableErrorEvent(err))
		default:
			componentstatus.ReportStatus(s.host, componentstatus.NewEvent(componentstatus.StatusOK))
		}
	})
}

func (s *checkpoints) save(ctx context.Context, pipeline *live.Pipeline, files map[string][]byte) error {
	s.writing.Wait()
	data, err := pipeline.Encode(files)
	if err != nil {
		return err
	}
	return s.write(ctx, data)
}

func (s *checkpoints) write(ctx context.Context, data []byte) error {
	if err := s.client.Set(ctx, checkpointKey, data); err != nil {
		return err
	}
	s.written.Add(ctx, int64(len(data)))
	return nil
}

func (s *checkpoints) close(ctx context.Context) error {
	s.writing.Wait()
	return s.client.Close(ctx)
}
