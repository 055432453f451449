package kubelagreceiver

import (
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/receiver"

	"github.com/kubelag/kubelag/internal/live"
	"github.com/kubelag/kubelag/receiver/kubelagreceiver/internal/metadata"
)

// NewFactory returns the factory of the kubelag receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, createDefaultConfig,
		receiver.WithTraces(createTraces, metadata.TracesStability),
		receiver.WithLogs(createLogs, metadata.LogsStability),
		receiver.WithMetrics(createMetrics, metadata.MetricsStability),
	)
}

func createDefaultConfig() component.Config {
	return &Config{
		Files: *defaultFiles(), Conversion: live.DefaultConversion(),
		Checkpoint: CheckpointConfig{Interval: 10 * time.Second, MaxKiBPerSecond: 128},
	}
}

func defaultFiles() *fileconsumer.Config {
	files := fileconsumer.NewConfig()
	files.IncludeFilePath = true
	files.Compression = "auto"
	// The converter cleans what it keeps, which is cheaper than checking every line.
	files.Encoding = "utf-8-raw"
	// An audit event with its bodies can take megabytes.
	files.MaxLogSize = 32 << 20
	files.MaxLogSizeBehavior = fileconsumer.MaxLogSizeBehaviorTruncate
	// A long line may be split at a space.
	files.TrimConfig.PreserveLeading, files.TrimConfig.PreserveTrailing = true, true
	// A stalling disk can pause in the middle of a line.
	files.FlushPeriod = 1500 * time.Millisecond
	return files
}
