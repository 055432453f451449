package kubelagconnector

import (
	"context"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/kubelag/kubelag/connector/kubelagconnector/internal/metadata"
)

var storageID = component.MustNewID("disk")

// disk is a host with one storage extension, in memory.
type disk struct {
	component.StartFunc
	component.ShutdownFunc
	storage.Client

	mu     sync.Mutex
	values map[string][]byte
	// full fails every write that sets a key with this suffix.
	full string
}

func newDisk() *disk { return &disk{values: map[string][]byte{}} }

func (d *disk) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{storageID: d}
}

func (d *disk) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return d, nil
}

func (d *disk) Get(_ context.Context, key string) ([]byte, error) { return d.copy().values[key], nil }

func (d *disk) Batch(_ context.Context, operations ...*storage.Operation) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, o := range operations {
		if d.full != "" && strings.HasSuffix(o.Key, d.full) {
			return storage.ErrStorageFull
		}
	}
	for _, o := range operations {
		if o.Type == storage.Delete {
			delete(d.values, o.Key)
		} else {
			d.values[o.Key] = o.Value
		}
	}
	return nil
}

func (*disk) Close(context.Context) error { return nil }

func (d *disk) failOn(suffix string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.full = suffix
}

// copy is the disk as a crash would leave it now.
func (d *disk) copy() *disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return &disk{values: maps.Clone(d.values)}
}

func stored() *Config {
	config := defaults()
	config.Storage = &storageID
	return config
}

func create(t *testing.T, config *Config, next consumer.Traces) connector.Logs {
	t.Helper()
	c, err := NewFactory().CreateLogsToTraces(t.Context(), connectortest.NewNopSettings(metadata.Type), config, next)
	require.NoError(t, err)
	return c
}

func startOn(t *testing.T, host *disk, config *Config, next consumer.Traces) connector.Logs {
	t.Helper()
	c := create(t, config, next)
	require.NoError(t, c.Start(t.Context(), host))
	return c
}
