package kubelagreceiver

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/kubelag/kubelag/internal/dev/tracetest"
	"github.com/kubelag/kubelag/receiver/kubelagreceiver/internal/metadata"
)

// diagnosisLogs are cut during the last of three incidents, when none has been closed.
func diagnosisLogs(t *testing.T) (before, whole []tracetest.Log) {
	end := time.Date(2026, 12, 25, 5, 43, 35, 0, time.UTC)
	texts := [2]map[string]string{{}, {}}
	for _, l := range tracetest.Interleave(tracetest.Capture(t, "leader-change")) {
		if l.At.Before(end) {
			texts[0][l.Path] += l.Text + "\n"
		}
		texts[1][l.Path] += l.Text + "\n"
	}
	for path := range texts[1] {
		before = append(before, tracetest.Log{Path: path, Text: texts[0][path]})
		whole = append(whole, tracetest.Log{Path: path, Text: texts[1][path]})
	}
	return before, whole
}

// readEvents reads some more lines of the logs into a pipeline of events, and stops.
func readEvents(t *testing.T, logs []tracetest.Log, host *disk, lines int, to *sinks) *logsReader {
	r, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(metadata.Type), inFolder(t, logs), &to.logs)
	require.NoError(t, err)
	require.NoError(t, r.Start(t.Context(), host))
	waitUntilRead(t, r, lines)
	require.NoError(t, r.Shutdown(t.Context()))
	return innerOf(r)
}

func TestWriteSampleWithDiagnosis(t *testing.T) {
	if *newSample == "" {
		t.Skip("run with -new-sample=NAME when the format gets a new version")
	}
	path, err := filepath.Abs(filepath.Join("testdata", "checkpoints", "diagnosis", *newSample+".gz"))
	require.NoError(t, err)
	before, _ := diagnosisLogs(t)
	host, sent := &disk{}, new(sinks)
	readEvents(t, before, host, countLines(before), sent)
	require.Empty(t, sent.closedCauses(), "the sample must hold every incident")
	require.NoError(t, os.WriteFile(path, host.value, 0o600))
}

// Every sample must open in every later release: add to them, never change them.
func TestEverySampleWithADiagnosisOpensWhole(t *testing.T) {
	eachSample(t, "testdata/checkpoints/diagnosis", func(t *testing.T, value []byte) {
		before, whole := diagnosisLogs(t)
		got := new(sinks)
		r := readEvents(t, whole, &disk{value: value}, countLines(whole)-countLines(before), got)
		require.Zero(t, r.pipeline.Flush(t.Context()))
		assert.ElementsMatch(t, []string{"etcd-disk", "etcd-leader", "etcd-disk"}, got.closedCauses())
	})
}
