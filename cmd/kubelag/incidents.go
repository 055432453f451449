package main

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/diagnose"
	"github.com/kubelag/kubelag/internal/diagnose/signal"
	"github.com/kubelag/kubelag/internal/model/redact"
)

// incidentsPerBatch makes a batch about as large as one of the converter's.
const incidentsPerBatch = 200

// diagnoseBeside makes the logs feed a diagnosis as well as the converter's output.
func (l *logFlags) diagnoseBeside() *diagnose.Diagnoser {
	// To a command that draws or sends traces, --threshold 0 means to keep all of them, not that all are slow.
	diagnoser := diagnose.New(diagnose.Settings{Slow: l.Threshold, Window: l.Window})
	l.Tap = diagnoser.Tap()
	return diagnoser
}

// eachIncidentBatch gives the incidents of a report as traces.
func (in *logs) eachIncidentBatch(r diagnose.Report, use func(ptrace.Traces) error) error {
	for incidents := range slices.Chunk(r.Incidents, incidentsPerBatch) {
		if err := use(signal.Traces(incidents, in.signal)); err != nil {
			return err
		}
	}
	return nil
}

func signalSettings(s converter.Settings) signal.Settings {
	settings := signal.Settings{Cluster: s.Cluster, Resource: s.Resource, Sources: s.Sources}
	if s.Redact {
		settings.Redactor = redact.New(s.RedactKey)
	}
	return settings
}
