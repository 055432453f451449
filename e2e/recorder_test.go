package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/capture"
	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/collector"
	"github.com/kubelag/kubelag/e2e/internal/nodelogs"
	"github.com/kubelag/kubelag/e2e/internal/otlpfile"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

// window is short, since an etcd call with no request is held for that long.
const window = "10s"

// service is a collector that a test stops and starts, with its state kept.
type service struct {
	*process.Process

	tb       testing.TB
	dir      string
	settings collector.Settings
}

func startService(tb testing.TB, name string, settings collector.Settings) *service {
	tb.Helper()
	settings.Metrics = collector.Metrics(freeAddress(tb))
	s := &service{tb: tb, dir: filepath.Join(tb.ArtifactDir(), name), settings: settings}
	require.NoError(tb, os.MkdirAll(s.dir, 0o700))
	s.start()
	tb.Cleanup(func() {
		s.Kill()
		if tb.Failed() {
			tb.Logf("the log of %s ends:\n%s", name, s.LogTail())
		}
	})
	return s
}

func (s *service) start() {
	s.tb.Helper()
	started, err := collector.Start(s.tb.Context(), s.dir, s.settings)
	require.NoError(s.tb, err)
	s.Process = started
}

func (s *service) metric(prefix, label string) float64 {
	s.tb.Helper()
	sum, err := s.settings.Metrics.Sum(s.tb.Context(), prefix, label)
	require.NoError(s.tb, err)
	return sum
}

func freeAddress(tb testing.TB) string {
	tb.Helper()
	addresses, err := process.FreeAddresses(1)
	require.NoError(tb, err)
	return addresses[0]
}

// recorder is a backend whose spans can be compared byte for byte.
type recorder struct {
	*service

	endpoint, file string
}

func startRecorder(tb testing.TB) *recorder {
	tb.Helper()
	r := &recorder{endpoint: freeAddress(tb), file: filepath.Join(tb.ArtifactDir(), "recorded.jsonl")}
	r.service = startService(tb, "recorder", collector.Settings{
		Config: checkout.Path("e2e/testdata/recorder.yaml"),
		Env:    map[string]string{"RECORDER_LISTEN": r.endpoint, "RECORDER_FILE": r.file},
	})
	return r
}

func (r *recorder) spans() []otlpfile.Span {
	r.tb.Helper()
	file, err := os.ReadFile(r.file)
	require.NoError(r.tb, err)
	spans, err := otlpfile.Spans(file)
	require.NoError(r.tb, err)
	return spans
}

// waitFor returns the spans of want that have still not come when patience ends.
func (r *recorder) waitFor(want []otlpfile.Span) []otlpfile.Span {
	r.tb.Helper()
	for began := time.Now(); ; time.Sleep(time.Second) {
		if missing := without(want, r.spans()); len(missing) == 0 || time.Since(began) > patience/2 {
			return missing
		}
	}
}

// assertHasExactly checks that every span of want comes and no other, and that
// each copy of a span is the same.
func (r *recorder) assertHasExactly(want []otlpfile.Span) {
	r.tb.Helper()
	assertNone(r.tb, r.waitFor(want), "never came")
	got := r.spans()
	assertNone(r.tb, without(got, want), "are not in `kubelag convert`")
	contents := map[string]string{}
	for _, span := range want {
		contents[span.ID()] = span.String()
	}
	var changed []otlpfile.Span
	for _, span := range got {
		if content, known := contents[span.ID()]; known && content != span.String() {
			changed = append(changed, span)
		}
	}
	if len(changed) > 0 {
		assert.Equal(r.tb, contents[changed[0].ID()], changed[0].String(), "%d spans differ from `kubelag convert`", len(changed))
	}
	r.tb.Logf("%d spans, and %d repeats", len(want), len(got)-len(want))
}

func assertNone(tb testing.TB, spans []otlpfile.Span, problem string) {
	tb.Helper()
	if len(spans) > 0 {
		tb.Errorf("%d spans %s, such as\n%s", len(spans), problem, spans[0].String())
	}
}

func without(spans, others []otlpfile.Span) (rest []otlpfile.Span) {
	known := map[string]bool{}
	for _, span := range others {
		known[span.ID()] = true
	}
	for _, span := range spans {
		if !known[span.ID()] {
			rest = append(rest, span)
		}
	}
	return rest
}

func loadCapture(tb testing.TB, name string) []capture.Line {
	tb.Helper()
	lines, err := capture.Load(name)
	require.NoError(tb, err)
	return lines
}

// converted is what `kubelag convert` makes of the lines, in files that were never rotated.
func converted(t *testing.T, lines []capture.Line, layout nodelogs.Layout, flags ...string) []otlpfile.Span {
	t.Helper()
	logs := &nodelogs.Folder{Dir: t.TempDir(), Layout: layout}
	require.NoError(t, logs.WriteAll(lines))
	spans, err := otlpfile.Spans([]byte(kubelag(t, append([]string{"convert", "--window", window, "--timezone", "UTC", logs.Dir}, flags...)...)))
	require.NoError(t, err)
	require.NotEmpty(t, spans)
	return spans
}
