package e2e

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/cluster"
	"github.com/kubelag/kubelag/e2e/internal/collector"
	"github.com/kubelag/kubelag/e2e/internal/jaeger"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

// patience only keeps a broken test from hanging.
const patience = 90 * time.Second

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func startJaeger(t *testing.T) *jaeger.Server {
	t.Helper()
	server, err := jaeger.Start(t.Context(), t.ArtifactDir(), jaeger.Settings{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server
}

func startCollector(t *testing.T, settings collector.Settings) *process.Process {
	t.Helper()
	otelcol, err := collector.Start(t.Context(), t.ArtifactDir(), settings)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, otelcol.Stop())
		if t.Failed() {
			t.Logf("the collector's log ends:\n%s", otelcol.LogTail())
		}
	})
	return otelcol
}

func startCluster(t *testing.T, settings cluster.Settings) *cluster.Cluster {
	t.Helper()
	c, err := cluster.Start(t.Context(), t.ArtifactDir(), settings)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Stop()) })
	return c
}

// kubelag runs the CLI, which must succeed, and returns its standard output.
func kubelag(t *testing.T, args ...string) string {
	t.Helper()
	return runProgram(t, "kubelag", "", args...)
}

func replay(t *testing.T, endpoint string, logs []string) {
	t.Helper()
	kubelag(t, append([]string{"replay", "--endpoint", endpoint, "--insecure"}, logs...)...)
}

func traceOf(t *testing.T, backend *jaeger.Server, auditID string) jaeger.Trace {
	t.Helper()
	trace, err := backend.Trace(t.Context(), jaeger.TraceID(auditID))
	require.NoError(t, err)
	return trace
}

func allTraces(t *testing.T, backend *jaeger.Server) []jaeger.Trace {
	t.Helper()
	traces, err := backend.Traces(t.Context())
	require.NoError(t, err)
	return traces
}

// assertWellFormed checks what holds for the trace of any request: it is one
// tree, no span is in it twice, Jaeger finds no fault with it, and a child
// starts within its parent.
func assertWellFormed(t *testing.T, trace jaeger.Trace) {
	t.Helper()
	assert.Len(t, trace.Roots, 1, "trace %s:\n%s", trace.ID, trace)
	seen := map[string]bool{}
	for _, span := range trace.Spans {
		assert.False(t, seen[span.ID], "trace %s has %q twice", trace.ID, span.Name)
		seen[span.ID] = true
		if !isUnderCaller(trace, span) {
			assert.Empty(t, span.Warnings, "trace %s, span %q", trace.ID, span.Name)
		}
		// Jaeger cuts both start and duration to microseconds.
		end := span.Start.Add(span.Duration + time.Microsecond)
		for _, child := range span.Children {
			assert.WithinRange(t, child.Start, span.Start, end, "trace %s: start of %q in %q", trace.ID, child.Name, span.Name)
		}
	}
}

// isUnderCaller reports whether span is a request whose audit id is a traceparent.
// Jaeger warns of its parent for as long as the caller has not sent that span.
func isUnderCaller(trace jaeger.Trace, span *jaeger.Span) bool {
	return span.Attributes["k8s.audit.id"] == "00-"+trace.ID+"-"+span.ParentID+"-01"
}

// runProgram runs a program of bin/, which must succeed, and returns its standard output.
func runProgram(t *testing.T, name, stdin string, args ...string) string {
	t.Helper()
	program, err := checkout.Program(name)
	require.NoError(t, err)
	var stderr strings.Builder
	cmd := exec.CommandContext(patiently(t), program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s %s\n%s", name, strings.Join(args, " "), &stderr)
	return string(stdout)
}
