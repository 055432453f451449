// Package diagnosetest helps tests to diagnose logs.
package diagnosetest

import (
	"testing"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
	"github.com/kubelag/kubelag/internal/diagnose"
)

// Run converts logs with a diagnoser on the tap, as explain does.
func Run(t testing.TB, s converter.Settings, logs ...tracetest.Log) diagnose.Report {
	t.Helper()
	diagnoser := diagnose.New(diagnose.Settings{Slow: s.Threshold, Window: s.Window})
	s.Tap = diagnoser.Tap()
	s.Tap.Only = true
	tracetest.Run(t, s, logs...)
	return diagnoser.Report(nil)
}
