package kubelagconnector

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/attribute"
	"go.uber.org/zap"

	"github.com/kubelag/kubelag/connector/kubelagconnector/internal/metadata"
	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/live"
)

// logsConnector hands each record to its cluster.
type logsConnector struct {
	config    *Config
	settings  converter.Settings
	logger    *zap.Logger
	telemetry *metadata.TelemetryBuilder
	sender    live.Sender

	mu       sync.Mutex
	clusters map[string]*cluster
	full     sync.Once

	// Closing stopping asks the clusters to deliver what they hold, and giveUp ends their trying.
	stopping chan struct{}
	sending  context.Context //nolint:containedctx // it spans the component's life
	giveUp   context.CancelFunc
	running  sync.WaitGroup
	lost     atomic.Int64
}

func newConnector(set connector.Settings, config *Config, next consumer.Traces) (*logsConnector, error) {
	settings, err := config.Conversion.Settings()
	if err != nil {
		return nil, err
	}
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	c := &logsConnector{
		config: config, settings: settings, logger: set.Logger, telemetry: telemetry, clusters: map[string]*cluster{}, stopping: make(chan struct{}),
		sender: live.Sender{Next: next, Logger: set.Logger, Refused: telemetry.ConnectorKubelagRefusedSpans},
	}
	c.sending, c.giveUp = context.WithCancel(context.Background())
	return c, nil
}

func (*logsConnector) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *logsConnector) Start(_ context.Context, host component.Host) error {
	c.sender.Host = host
	c.config.Conversion.Warn(c.logger)
	return nil
}

var errStopped = errors.New("the kubelag connector has been shut down")

// ConsumeLogs blocks while a cluster's spans are not accepted, which pushes back on the receiver.
func (c *logsConnector) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	for _, resourceLogs := range logs.ResourceLogs().All() {
		name, records := c.clusterName(resourceLogs.Resource()), recordsOf(resourceLogs)
		for sent := false; !sent; {
			to, err := c.cluster(name)
			if err != nil {
				return err
			}
			if to == nil {
				c.telemetry.ConnectorKubelagDroppedRecords.Add(ctx, int64(len(records)))
				break
			}
			select {
			case to.inbox <- records:
				sent = true
			case <-to.retired:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func (c *logsConnector) clusterName(resource pcommon.Resource) string {
	values := make([]string, len(c.config.ClusterAttributes))
	for i, key := range c.config.ClusterAttributes {
		if value, ok := resource.Attributes().Get(key); ok {
			values[i] = value.AsString()
		}
	}
	if strings.Join(values, "") == "" {
		return c.settings.Cluster
	}
	return strings.Join(values, "/")
}

// cluster returns nil if there is no room for another.
func (c *logsConnector) cluster(name string) (*cluster, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch known := c.clusters[name]; {
	case c.clusters == nil:
		return nil, errStopped
	case known != nil:
		return known, nil
	case len(c.clusters) >= c.config.MaxClusters:
		c.full.Do(func() {
			c.logger.Warn("max_clusters is reached. The logs of further clusters are counted and dropped.", zap.String("cluster", name))
		})
		return nil, nil
	}
	settings := c.settings
	settings.Cluster = name
	added, err := newCluster(settings, c.config.Conversion.MaxHeldBytes(), &c.sender, c.meter(name))
	if err != nil {
		return nil, err
	}
	c.clusters[name] = added
	c.running.Go(func() {
		c.lost.Add(int64(added.run(c.sending, c.stopping)))
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.clusters, name)
		close(added.retired)
	})
	return added, nil
}

func (c *logsConnector) meter(cluster string) live.Meter {
	t := c.telemetry
	return live.Meter{
		Logger: c.logger.With(zap.String("cluster", cluster)), Attributes: []attribute.KeyValue{attribute.String("cluster", strings.ToValidUTF8(cluster, "?"))},
		Instruments: live.Instruments{
			Lines: t.ConnectorKubelagLines, Unreadable: t.ConnectorKubelagUnreadableEntries, Late: t.ConnectorKubelagLateEntries,
			Spans: t.ConnectorKubelagSpans, Joined: t.ConnectorKubelagJoinedCalls, Ambiguous: t.ConnectorKubelagAmbiguousCalls,
			Evicted: t.ConnectorKubelagEvictedEntries, Held: t.ConnectorKubelagHeld, ClockOffset: t.ConnectorKubelagClockOffset,
		},
	}
}

func (c *logsConnector) Shutdown(ctx context.Context) error {
	c.mu.Lock()
	if c.clusters != nil {
		c.clusters = nil
		close(c.stopping)
	}
	c.mu.Unlock()
	defer c.giveUp()
	defer context.AfterFunc(ctx, c.giveUp)()
	defer time.AfterFunc(live.ShutdownTimeout, c.giveUp).Stop()
	c.running.Wait()
	c.telemetry.Shutdown()
	if lost := c.lost.Swap(0); lost > 0 {
		return fmt.Errorf("%d spans were not accepted before shutdown, and are lost", lost)
	}
	return nil
}
