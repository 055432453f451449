package kubelagreceiver

import (
	"context"
	"sync/atomic"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// knownFiles is the key that fileconsumer writes at the end of each poll.
const knownFiles = "knownFiles"

// offsets stands in for fileconsumer's storage. It keeps the values in memory,
// so that they reach the disk only together with the lines that are still held.
// fileconsumer uses it from one goroutine at a time.
type offsets struct {
	values map[string][]byte
	// saved is called after each poll that read every file to its end.
	saved   func(context.Context)
	stopped atomic.Bool
}

// stop ignores all later writes: a poll that is cut short counts some lines and not others.
func (o *offsets) stop() { o.stopped.Store(true) }

// hasPolled reports whether a poll has ever ended, even one that found no file.
func (o *offsets) hasPolled() bool {
	_, saved := o.values[knownFiles]
	return saved
}

func (o *offsets) Get(_ context.Context, key string) ([]byte, error) { return o.values[key], nil }

func (o *offsets) Set(ctx context.Context, key string, value []byte) error {
	return o.Batch(ctx, storage.SetOperation(key, value))
}

func (o *offsets) Delete(ctx context.Context, key string) error {
	return o.Batch(ctx, storage.DeleteOperation(key))
}

func (o *offsets) Batch(ctx context.Context, operations ...*storage.Operation) error {
	stopped, polled := o.stopped.Load(), false
	for _, op := range operations {
		switch {
		case op.Type == storage.Get:
			op.Value = o.values[op.Key]
		case stopped:
		case op.Type == storage.Set:
			o.values[op.Key] = op.Value
			polled = polled || op.Key == knownFiles
		default:
			delete(o.values, op.Key)
		}
	}
	if polled {
		o.saved(ctx)
	}
	return nil
}
