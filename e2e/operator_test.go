package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/cluster"
	"github.com/kubelag/kubelag/e2e/internal/collector"
	"github.com/kubelag/kubelag/e2e/internal/jaeger"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

// reconcile is one attempt, as clients/operator counts it or as a span tells it.
type reconcile struct {
	ID, Controller, Namespace, Name, Outcome, Error string
	Attempt                                         int
}

// everyLine is the verbosity at which controller-runtime logs each start and end.
const everyLine = 5

func TestReconcilesAreThoseThatTheOperatorCounted(t *testing.T) {
	t.Parallel()
	c := startCluster(t, cluster.Settings{})
	for _, encoding := range []string{"zap-json", "zap-console", "klog-text", "klog-json", "klogr"} {
		for _, verbosity := range []int{0, everyLine} {
			t.Run(fmt.Sprintf("%s at %d", encoding, verbosity), func(t *testing.T) {
				t.Parallel()
				log := emptyLog(t)
				counted := runOperator(t, c, log, fmt.Sprint(encoding, "-", verbosity), encoding, verbosity)
				for i := range counted {
					if verbosity < everyLine && counted[i].Outcome != "error" {
						counted[i].Outcome = "unknown" // no line tells a success from a requeue
					}
				}

				backend := startJaeger(t)
				replay(t, backend.OTLPGRPC, []string{log})
				require.NoError(t, backend.WaitForSpans(patiently(t), spansIn(t, []string{log}, "--incidents")))

				traces := allTraces(t, backend)
				assert.ElementsMatch(t, counted, reconcilesAmong(traces))
				if verbosity == everyLine {
					assert.Equal(t, throttlingLines(t, log), throttlingSpans(traces))
				}
			})
		}
	}

	t.Run("through the receiver", func(t *testing.T) {
		t.Parallel()
		log, backend := emptyLog(t), startJaeger(t)
		otelcol := startCollector(t, collector.LogsToJaeger([]string{log}, backend.OTLPGRPC))
		counted := runOperator(t, c, log, "followed", "klog-text", everyLine)

		require.NoError(t, process.Poll(patiently(t), func(ctx context.Context) error {
			traces, err := backend.Traces(ctx)
			if found := len(reconcilesAmong(traces)); err == nil && found < len(counted) {
				return fmt.Errorf("%d of %d reconciles are in Jaeger", found, len(counted))
			}
			return err
		}))
		require.NoError(t, otelcol.Stop()) // it must not be holding any more
		assert.ElementsMatch(t, counted, reconcilesAmong(allTraces(t, backend)))
	})
}

func emptyLog(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.ArtifactDir(), "operator.log")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	return path
}

// runOperator returns the operator's own account, once it has finished.
func runOperator(t *testing.T, c *cluster.Cluster, logPath, namespace, encoding string, verbosity int) (counted []reconcile) {
	t.Helper()
	program, err := checkout.Program("operator")
	require.NoError(t, err)
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer log.Close()
	cmd := exec.CommandContext(patiently(t), program, "-namespace", namespace, "-encoding", encoding, "-verbosity", strconv.Itoa(verbosity))
	cmd.Env, cmd.Stderr = []string{"KUBECONFIG=" + c.Kubeconfig, "TZ=UTC"}, log
	stdout, err := cmd.Output()
	require.NoError(t, err, "the operator's log is %s", logPath)
	for line := range strings.Lines(string(stdout)) {
		var r reconcile
		require.NoError(t, json.Unmarshal([]byte(line), &r))
		counted = append(counted, r)
	}
	require.Len(t, counted, 30, "two controllers follow plans of 15 steps")
	return counted
}

func reconcilesAmong(traces []jaeger.Trace) (found []reconcile) {
	for _, trace := range traces {
		for _, span := range trace.Spans {
			if !strings.HasPrefix(span.Name, "reconcile ") {
				continue
			}
			get := func(key string) string { return span.Attributes["k8s.reconcile."+key] }
			attempt, _ := strconv.Atoi(get("attempt"))
			found = append(found, reconcile{
				ID: get("id"), Controller: get("controller"), Namespace: get("namespace"), Name: get("name"),
				Outcome: get("outcome"), Error: span.Attributes["otel.status_description"], Attempt: attempt,
			})
		}
	}
	return found
}

func throttlingLines(t *testing.T, logPath string) int {
	t.Helper()
	log, err := os.ReadFile(logPath)
	require.NoError(t, err)
	return strings.Count(string(log), "Waited before sending request")
}

func throttlingSpans(traces []jaeger.Trace) (n int) {
	for _, trace := range traces {
		if trace.Roots[0].Name == "client-side throttling" {
			n++
		}
	}
	return n
}
