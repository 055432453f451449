package kubelagconnector

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/kubelag/kubelag/connector/kubelagconnector/internal/metadata"
	"github.com/kubelag/kubelag/connector/kubelagconnector/internal/metadatatest"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
)

type sinks struct {
	traces  consumertest.TracesSink
	logs    consumertest.LogsSink
	metrics consumertest.MetricsSink
}

// ports creates a connector for each signal, from one config, as the Collector does.
func (s *sinks) ports(t *testing.T, set connector.Settings, config *Config, signals ...string) (ports []connector.Logs) {
	t.Helper()
	for _, signal := range signals {
		var p connector.Logs
		var err error
		switch signal {
		case "traces":
			p, err = NewFactory().CreateLogsToTraces(t.Context(), set, config, &s.traces)
		case "logs":
			p, err = NewFactory().CreateLogsToLogs(t.Context(), set, config, &s.logs)
		case "metrics":
			p, err = NewFactory().CreateLogsToMetrics(t.Context(), set, config, &s.metrics)
		}
		require.NoError(t, err)
		ports = append(ports, p)
	}
	return ports
}

func incidentStates(batches []plog.Logs) (states []string) {
	for _, logs := range batches {
		for _, event := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
			state, _ := event.Attributes().Get("kubelag.incident.state")
			states = append(states, state.Str())
		}
	}
	return states
}

func requestsIn(metrics pmetric.Metrics) (count uint64) {
	for _, m := range metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
		if m.Name() == "kubelag.request.duration" {
			for _, point := range m.Histogram().DataPoints().All() {
				count += point.Count()
			}
		}
	}
	return count
}

func TestLogsAreReadOnceForAnySignals(t *testing.T) {
	lines, want := leaderChange(t)
	var requests []uint64
	for _, signals := range [][]string{
		{"traces"}, {"logs"}, {"metrics"}, {"logs", "traces"}, {"traces", "metrics"}, {"metrics", "logs"}, {"metrics", "traces", "logs"},
	} {
		t.Run(fmt.Sprint(signals), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(tracetest.Now))
				telemetry, out := componenttest.NewTelemetry(), new(sinks)
				ports := out.ports(t, metadatatest.NewSettings(telemetry), defaults(), signals...)
				for _, p := range ports {
					require.NoError(t, p.Start(t.Context(), componenttest.NewNopHost()))
				}
				for _, p := range ports {
					require.NoError(t, p.ConsumeLogs(t.Context(), batchOf("blue", lines, asText)))
				}
				for _, p := range ports {
					require.NoError(t, p.Shutdown(t.Context()))
				}

				read, err := telemetry.GetMetric("otelcol_connector_kubelag_lines")
				require.NoError(t, err)
				assert.EqualValues(t, len(lines), read.Data.(metricdata.Sum[int64]).DataPoints[0].Value)
				require.NoError(t, telemetry.Shutdown(t.Context()))
				if slices.Contains(signals, "traces") {
					sameTrees(t, want, tracetest.Trees(t, out.traces.AllTraces()))
				}
				if slices.Contains(signals, "logs") {
					// `kubelag explain` finds three incidents in this capture.
					assert.Equal(t, []string{"open", "open", "open", "closed", "closed", "closed"}, incidentStates(out.logs.AllLogs()))
				}
				if all := out.metrics.AllMetrics(); len(all) > 0 {
					requests = append(requests, requestsIn(all[len(all)-1]))
				}
			})
		})
	}
	require.Len(t, requests, 4)
	assert.Positive(t, requests[0])
	assert.Len(t, slices.Compact(requests), 1, "the count depends on the other signals")
}

func TestAStoredClusterSendsNothingUntilEverySignalHasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(tracetest.Now))
		host, out := sampleDisk(t, "v1.json"), new(sinks)
		ports := out.ports(t, connectortest.NewNopSettings(metadata.Type), stored(), "logs", "traces")
		require.NoError(t, ports[0].Start(t.Context(), host))
		time.Sleep(settle)
		assert.Zero(t, out.traces.SpanCount())
		require.NoError(t, ports[1].Start(t.Context(), host))
		time.Sleep(settle)
		assert.Positive(t, out.traces.SpanCount())
		require.NoError(t, ports[0].Shutdown(t.Context()))
	})
}
