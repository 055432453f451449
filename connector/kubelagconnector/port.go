package kubelagconnector

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/kubelag/kubelag/internal/live"
)

var connectors live.Shared[*logsConnector]

// port is what the Collector takes for a connector. It creates one for each
// signal that comes out, and hands all of them the same logs, from every logs
// pipeline. They share one logsConnector, and only the first passes logs to it.
type port struct {
	shared   *live.Instance[*logsConnector]
	consumes bool
}

func newPort(set connector.Settings, config *Config, connect func(*live.Outputs)) (connector.Logs, error) {
	shared, err := connectors.Get(config, func() (*logsConnector, error) { return newConnector(set, config) })
	if err != nil {
		return nil, err
	}
	c := shared.Component
	connect(&c.outputs)
	c.unstartedPorts++
	return &port{shared: shared, consumes: c.unstartedPorts == 1}, nil
}

// Start waits for the last port. Only then have the exporters of every signal
// started, and a cluster that comes from storage may send at once.
func (p *port) Start(ctx context.Context, host component.Host) error {
	c := p.shared.Component
	c.unstartedPorts--
	if c.unstartedPorts > 0 {
		return nil
	}
	return p.shared.Start(ctx, host)
}

// Shutdown acts at the first port, when the receivers have stopped and no exporter has.
func (p *port) Shutdown(ctx context.Context) error { return p.shared.Shutdown(ctx) }

func (*port) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (p *port) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	if !p.consumes {
		return nil
	}
	return p.shared.Component.ConsumeLogs(ctx, logs)
}
