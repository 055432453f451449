package kubelagconnector

import (
	"context"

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
	*live.Instance[*logsConnector]
	consumes bool
}

func newPort(set connector.Settings, config *Config, connect func(*live.Outputs)) (connector.Logs, error) {
	shared, err := connectors.Get(config, func() (*logsConnector, error) { return newConnector(set, config) })
	if err != nil {
		return nil, err
	}
	connect(&shared.Component.outputs)
	return &port{Instance: shared, consumes: shared.IsFirst()}, nil
}

func (*port) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (p *port) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	if !p.consumes {
		return nil
	}
	return p.Component.ConsumeLogs(ctx, logs)
}
