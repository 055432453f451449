package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/diagnose"
)

// exampleAsOneLog is what cat gives.
func exampleAsOneLog(t *testing.T) (all string) {
	t.Helper()
	for _, name := range []string{"apiserver.log", "audit.log", "etcd.log"} {
		text, err := os.ReadFile(filepath.Join(example, name))
		require.NoError(t, err)
		all += string(text)
	}
	return all
}

func closedIncidents(t *testing.T, lines string) (closed []diagnose.Incident) {
	t.Helper()
	for text := range strings.Lines(lines) {
		var line incidentLine
		require.NoError(t, json.Unmarshal([]byte(text), &line))
		if line.Kind == "incident" && line.State == diagnose.Closed {
			closed = append(closed, line.Incident)
		}
	}
	return closed
}

func explained(t *testing.T, stdin, path string) []diagnose.Incident {
	t.Helper()
	var report diagnose.Report
	require.NoError(t, json.Unmarshal([]byte(run(t, stdin, "explain", "--format", "json", path).stdout), &report))
	require.Len(t, report.Incidents, 2)
	return report.Incidents
}

func TestFollowingAPipeFindsWhatExplainFinds(t *testing.T) {
	log := exampleAsOneLog(t)
	got := run(t, log, "explain", "--follow", "--format", "json", "-")
	require.Zero(t, got.code, got.stderr)
	assert.Equal(t, explained(t, log, "-"), closedIncidents(t, got.stdout))
	assert.Contains(t, got.stdout, `{"kind":"notice","state":"following","source":"standard input"`)

	text := run(t, log, "explain", "-f", "-")
	assert.Contains(t, text.stdout, "CLOSED etcd-disk: etcd · confirmed, 23 requests")
	assert.Contains(t, text.stderr, "2 incidents.")
}

func TestCtrlCEndsFollowingWithWhatWasHeld(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no signals")
	}
	cmd := inShell(t, "sh", `exec kubelag explain --follow --format json "$1"`, example)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewReader(stdout)
	for line := ""; !strings.Contains(line, `"state":"open"`); {
		line, err = lines.ReadString('\n')
		require.NoError(t, err)
	}
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	rest, err := io.ReadAll(lines)
	require.NoError(t, err)
	require.NoError(t, cmd.Wait())
	assert.Equal(t, explained(t, "", example), closedIncidents(t, string(rest)))
}

func TestFollowingNothingIsNoAllClear(t *testing.T) {
	got := run(t, "", "explain", "--follow", "-")
	assert.Contains(t, got.stderr, "No line has been read")
	assert.Contains(t, got.stderr, "That is no all-clear")
	assert.Contains(t, run(t, "hello\n", "explain", "--follow", "--format", "json", "-").stdout, `"state":"blind"`)
}

func TestFollowingRedactsItsNotices(t *testing.T) {
	got := run(t, exampleAsOneLog(t), "explain", "--follow", "--redact", "--format", "json", "-")
	assert.Len(t, closedIncidents(t, got.stdout), 2)
	assert.NotRegexp(t, "billing|standard input", got.stdout+got.stderr)
}

func TestShowFollowsWithTheSameTrees(t *testing.T) {
	log := exampleAsOneLog(t)
	const id = "36e42180-a331-4ecf-a89f-054022461cb3"
	followed := run(t, log, "show", "--follow", "--audit-id", id, "-").stdout
	assert.Contains(t, followed, "audit id "+id)
	assert.Contains(t, run(t, log, "show", "--audit-id", id, "-").stdout, strings.TrimSpace(followed))
}

// newFlakyBackend refuses the requests that fails names, counted from 1.
func newFlakyBackend(t *testing.T, fails func(request int64) bool) (url string, spans *atomic.Int64) {
	t.Helper()
	spans = new(atomic.Int64)
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fails(requests.Add(1)) {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		assert.NoError(t, err)
		spans.Add(int64(traces.SpanCount()))
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1/traces", spans
}

func TestReplayFollowsThroughAnOutage(t *testing.T) {
	log := exampleAsOneLog(t)
	url, want := newFlakyBackend(t, func(int64) bool { return false })
	require.Zero(t, run(t, log, "replay", "--endpoint", url, "-").code)

	url, spans := newFlakyBackend(t, func(request int64) bool { return request == 2 })
	got := run(t, log, "replay", "--follow", "--endpoint", url, "-")
	assert.Zero(t, got.code, got.stderr)
	assert.Equal(t, want.Load(), spans.Load())
	assert.Contains(t, got.stderr, "Spans are accepted again.")
	assert.Equal(t, 2, strings.Count(got.stdout, "An incident:"))

	url, _ = newFlakyBackend(t, func(int64) bool { return true })
	assert.Equal(t, exitFailed, run(t, log, "replay", "--follow", "--endpoint", url, "-").code, "an endpoint that has never worked")
}

func TestFlagsThatNeedAnEndAreRefused(t *testing.T) {
	for args, says := range map[string]string{
		"explain -f --until 1h":        "--until cannot be used with --follow",
		"explain -f --fail-on slow":    "--fail-on cannot be used with --follow",
		"explain -f -o out":            "--output cannot be used with --follow",
		"explain -f --format markdown": "--format markdown cannot be used with --follow",
		"show -f -n 3":                 "--limit cannot be used with --follow",
		"replay -f --shift-to-now":     "--shift-to-now cannot be used with --follow",
		"show --max-delay 5s":          "--max-delay needs --follow",
		"show -f --max-delay 2h":       "from 0 to an hour",
	} {
		got := run(t, "", strings.Fields(args+" -")...)
		assert.Equal(t, exitUsage, got.code, args)
		assert.Contains(t, got.stderr, says)
	}
	assert.Equal(t, exitFailed, run(t, "", "show", "-f", filepath.Join(t.TempDir(), "missing.log")).code)
}
