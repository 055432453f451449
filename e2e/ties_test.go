package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/cluster"
	"github.com/kubelag/kubelag/e2e/internal/jaeger"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

var (
	// reconcileMark is how an audit id shows that it names a reconcile.
	reconcileMark = regexp.MustCompile(`(-8[0-9a-f]{3})-8c1e-`)
	// verboseLine is one that an operator at its default verbosity does not write.
	verboseLine = regexp.MustCompile(`(?m)^.*"v":[1-9].*\n`)
)

func TestReconcilesAreTiedToTheirRequests(t *testing.T) {
	c := startCluster(t, cluster.Settings{Verbosity: 2, Audit: true, EtcdFlags: []string{cluster.Syncing}})
	operator := startBusyOperator(t, c)
	waitForReconciles(t, operator, 250)
	diskErr := c.SlowSync(patiently(t))
	waitForReconciles(t, operator, 500)
	require.NoError(t, operator.Stop())
	require.NoError(t, c.Stop())
	marked := append(c.Logs(), operator.LogPath)
	unmarked := rewritten(t, marked, reconcileMark, "$1-9000-")

	for name, logs := range map[string][2][]string{
		"verbosity 5": {marked, unmarked},
		"verbosity 0": {rewritten(t, marked, verboseLine, ""), rewritten(t, unmarked, verboseLine, "")},
	} {
		t.Run(name, func(t *testing.T) {
			exact, inferred := tiesIn(t, logs[0]), tiesIn(t, logs[1])
			right := 0.0
			for tie := range inferred {
				if exact[tie] {
					right++
				}
			}
			precision, recall := right/float64(len(inferred)), right/float64(len(exact))
			t.Logf("%d exact ties, %d inferred: precision %.3f, recall %.3f", len(exact), len(inferred), precision, recall)
			assert.GreaterOrEqual(t, precision, 0.98)
			assert.Greater(t, recall, 0.15)
		})
	}

	t.Run("Jaeger leads from a slow reconcile to the sync", func(t *testing.T) {
		if errors.Is(diskErr, cluster.ErrNoTracer) {
			t.Skip(diskErr)
		}
		require.NoError(t, diskErr)
		backend := startJaeger(t)
		replay(t, backend.OTLPGRPC, unmarked)
		require.NoError(t, backend.WaitForSpans(patiently(t), spansIn(t, unmarked, "--incidents")))

		way := wayToTheSync(t, backend)

		require.Len(t, way, 3)
		t.Logf("Jaeger leads from\n%s\nto\n%s\nto\n%s", way[0], way[1], way[2])
		assertWellFormed(t, way[1])
		assert.True(t, strings.HasPrefix(way[1].Roots[0].Attributes["user_agent.original"], "operator/"))
	})
}

func startBusyOperator(t *testing.T, c *cluster.Cluster) *process.Process {
	t.Helper()
	program, err := checkout.Program("operator")
	require.NoError(t, err)
	cmd := exec.Command(program, "-busy", "-namespace", "workshop", "-encoding", "klog-json", "-verbosity", fmt.Sprint(everyLine))
	cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "TZ=UTC"}
	operator, err := process.Start(cmd, emptyLog(t))
	require.NoError(t, err)
	t.Cleanup(operator.Kill)
	return operator
}

func waitForReconciles(t *testing.T, operator *process.Process, n int) {
	t.Helper()
	require.NoError(t, operator.WaitReady(patiently(t), func(context.Context) error {
		log, err := os.ReadFile(operator.LogPath)
		if begun := bytes.Count(log, []byte(`"Reconciling"`)); err == nil && begun < n {
			return fmt.Errorf("%d of %d reconciles have begun", begun, n)
		}
		return err
	}))
}

// rewritten returns the paths of copies of logs, with a pattern replaced.
func rewritten(t *testing.T, logs []string, pattern *regexp.Regexp, replacement string) (copies []string) {
	t.Helper()
	dir := t.TempDir()
	for _, path := range logs {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		copied := filepath.Join(dir, filepath.Base(path))
		require.NoError(t, os.WriteFile(copied, pattern.ReplaceAll(text, []byte(replacement)), 0o600))
		copies = append(copies, copied)
	}
	return copies
}

// tiesIn returns pairs of a reconcile's span and the end of a request's audit id, which removing the mark leaves as it is.
func tiesIn(t *testing.T, logs []string) map[[2]string]bool {
	t.Helper()
	type span struct {
		Name, SpanID string
		Links        []struct {
			TraceID    string
			Attributes json.RawMessage
		}
	}
	ties := map[[2]string]bool{}
	// At this threshold every reconcile is slow, and so keeps all of its requests.
	for line := range strings.Lines(kubelag(t, append([]string{"convert", "--threshold", "1ns"}, logs...)...)) {
		var batch struct {
			ResourceSpans []struct{ ScopeSpans []struct{ Spans []span } }
		}
		require.NoError(t, json.Unmarshal([]byte(line), &batch))
		for _, resource := range batch.ResourceSpans {
			for _, s := range resource.ScopeSpans[0].Spans {
				for _, link := range s.Links {
					if strings.HasPrefix(s.Name, "reconcile ") && bytes.Contains(link.Attributes, []byte(`"request"`)) {
						ties[[2]string{s.SpanID, link.TraceID[20:]}] = true
					}
				}
			}
		}
	}
	return ties
}

// wayToTheSync follows links as a user of Jaeger does, and returns the traces of a slow reconcile, its request and the sync.
func wayToTheSync(t *testing.T, backend *jaeger.Server) []jaeger.Trace {
	t.Helper()
	linked := func(from jaeger.Trace) (traces []jaeger.Trace) {
		for _, span := range from.Spans {
			for _, link := range span.Links {
				trace, err := backend.Trace(t.Context(), link.TraceID)
				require.NoError(t, err, "a link of %q leads nowhere", span.Name)
				traces = append(traces, trace)
			}
		}
		return traces
	}
	for _, reconcile := range allTraces(t, backend) {
		if !strings.HasPrefix(reconcile.Roots[0].Name, "reconcile ") || reconcile.Duration() < time.Second {
			continue
		}
		for _, request := range linked(reconcile) {
			for _, stall := range linked(request) {
				if stall.Roots[0].Name == "slow fdatasync" {
					return []jaeger.Trace{reconcile, request, stall}
				}
			}
		}
	}
	return nil
}
