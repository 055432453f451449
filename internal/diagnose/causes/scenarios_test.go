package causes_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/dev/diagnosetest"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
	"github.com/kubelag/kubelag/internal/diagnose"
)

// Each scenario in testdata has log lines, and the incidents that they must give.
func TestScenarios(t *testing.T) {
	tracetest.Scenarios(t, "testdata/*.txt", func(t *testing.T, logs []tracetest.Log) string {
		report := diagnosetest.Run(t, converter.Settings{}, logs...)
		redacted := diagnosetest.Run(t, converter.Settings{Redact: true}, logs...)
		assert.Equal(t, causesOf(report), causesOf(redacted), "redaction changes a cause")
		for marked := range tracetest.Marked(logs...) {
			output, err := json.Marshal(diagnosetest.Run(t, converter.Settings{Redact: true}, marked...))
			require.NoError(t, err)
			tracetest.RequireNoMarker(t, string(output))
		}
		return describe(report)
	})
}

func causesOf(r diagnose.Report) (causes []string) {
	for _, in := range r.Incidents {
		causes = append(causes, in.Cause)
	}
	return causes
}

func describe(r diagnose.Report) string {
	const clock = "15:04:05.0"
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n", r.Verdict, r.Summary)
	for _, in := range r.Incidents {
		fmt.Fprintf(&out, "%s to %s %s %s %q, %d requests\n", in.Start.Format(clock), in.End.Format(clock), in.Confidence, in.Cause, in.Culprit, in.Requests)
		fmt.Fprintf(&out, "  %s\n", in.Summary)
		if len(in.Alternatives) > 0 {
			fmt.Fprintf(&out, "  or %s\n", strings.Join(in.Alternatives, ", "))
		}
		for _, e := range in.Evidence {
			fmt.Fprintf(&out, "  %s %s\n", e.Source, e.Text)
		}
		fmt.Fprintf(&out, "  next: %s\n", in.NextStep)
	}
	for _, l := range r.LostLeases {
		fmt.Fprintf(&out, "lost lease %s: %s\n", l.Lease, l.Summary)
	}
	for _, e := range r.Errors {
		fmt.Fprintf(&out, "seen %d × %s\n", e.Count, e.Text)
	}
	return out.String()
}
