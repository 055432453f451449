package kubelagreceiver

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"

	"github.com/kubelag/kubelag/internal/live"
	"github.com/kubelag/kubelag/receiver/kubelagreceiver/internal/metadata"
)

// This file connects each kind of pipeline to the one reader, with the metrics that every receiver has.

var readers live.Shared[*logsReader]

func readerOf(set receiver.Settings, config component.Config) (*live.Instance[*logsReader], error) {
	return readers.Get(config, func() (*logsReader, error) { return newReader(set, config.(*Config)) })
}

func createTraces(_ context.Context, set receiver.Settings, config component.Config, next consumer.Traces) (receiver.Traces, error) {
	shared, err := readerOf(set, config)
	if err != nil {
		return nil, err
	}
	r := shared.Component
	r.outputs.Traces, err = consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
		ctx = r.report.StartTracesOp(ctx)
		count := traces.SpanCount()
		err := next.ConsumeTraces(ctx, traces)
		r.report.EndTracesOp(ctx, metadata.Type.String(), count, err)
		return err
	}, consumer.WithCapabilities(next.Capabilities()))
	return shared, err
}

func createLogs(_ context.Context, set receiver.Settings, config component.Config, next consumer.Logs) (receiver.Logs, error) {
	shared, err := readerOf(set, config)
	if err != nil {
		return nil, err
	}
	r := shared.Component
	r.outputs.Logs, err = consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		ctx = r.report.StartLogsOp(ctx)
		count := logs.LogRecordCount()
		err := next.ConsumeLogs(ctx, logs)
		r.report.EndLogsOp(ctx, metadata.Type.String(), count, err)
		return err
	}, consumer.WithCapabilities(next.Capabilities()))
	return shared, err
}

func createMetrics(_ context.Context, set receiver.Settings, config component.Config, next consumer.Metrics) (receiver.Metrics, error) {
	shared, err := readerOf(set, config)
	if err != nil {
		return nil, err
	}
	r := shared.Component
	r.outputs.Metrics, err = consumer.NewMetrics(func(ctx context.Context, metrics pmetric.Metrics) error {
		ctx = r.report.StartMetricsOp(ctx)
		count := metrics.DataPointCount()
		err := next.ConsumeMetrics(ctx, metrics)
		r.report.EndMetricsOp(ctx, metadata.Type.String(), count, err)
		return err
	}, consumer.WithCapabilities(next.Capabilities()))
	return shared, err
}
