package converter_test

import (
	"bytes"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
)

// throughPdata is pdata's marshaler under another type, so that a Batch does not write the protobuf itself.
type throughPdata struct{ *ptrace.ProtoMarshaler }

func marshaled(t *testing.T, logs []tracetest.Log, m ptrace.Marshaler, open func(string) io.Reader) (all [][]byte) {
	t.Helper()
	batch, err := converter.NewBatch(converter.Settings{Now: tracetest.Now, Cluster: "blue", Sources: true})
	require.NoError(t, err)
	defer batch.Close()
	for _, l := range logs {
		require.NoError(t, batch.Read(t.Context(), converter.Source{Path: l.Path}, open(l.Text)))
	}
	spans := 0
	for request, err := range batch.Marshaled(t.Context(), m) {
		require.NoError(t, err)
		all = append(all, bytes.Clone(request))
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request)
		require.NoError(t, err)
		spans += traces.SpanCount()
	}
	require.NotZero(t, spans)
	require.EqualValues(t, spans, batch.Report().Spans)
	return all
}

func whole(text string) io.Reader { return strings.NewReader(text) }

func TestProtobufEqualsPdatas(t *testing.T) {
	inputs := map[string][]tracetest.Log{"every kind": tracetest.Files(t, "testdata/ids/*.log")}
	for _, capture := range []string{"slow-disk", "contention", "webhook-json", "operator"} {
		inputs[capture] = tracetest.Capture(t, capture)
	}
	for name, logs := range inputs {
		require.Equal(t, marshaled(t, logs, throughPdata{}, whole), marshaled(t, logs, &ptrace.ProtoMarshaler{}, whole), name)
	}
}

func TestTheBytesAreTheSameOnAnyCoresAndWithAnyCuts(t *testing.T) {
	logs := tracetest.Capture(t, "slow-disk")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := marshaled(t, logs, &ptrace.ProtoMarshaler{}, whole)
	for _, cores := range []int{2, 16} {
		runtime.GOMAXPROCS(cores)
		// Carriage returns at the end of the first line move every cut, and are no part of any span.
		moved := func(text string) io.Reader {
			return iotest.HalfReader(strings.NewReader(strings.Replace(text, "\n", strings.Repeat("\r", 1000*cores)+"\n", 1)))
		}
		require.Equal(t, want, marshaled(t, logs, &ptrace.ProtoMarshaler{}, moved))
	}
}

func BenchmarkUnfinishedBlocks(b *testing.B) {
	var log strings.Builder
	for i := range 100_000 {
		header, _, _ := strings.Cut(getBlock(i+1, "", "/api/v1/nodes/n", 0, 600), "\n")
		log.WriteString(header + "\n")
	}
	for b.Loop() {
		batch, _ := converter.NewBatch(converter.Settings{})
		require.NoError(b, batch.Read(b.Context(), converter.Source{Path: "log"}, whole(log.String())))
		for _, err := range batch.Traces(b.Context()) {
			require.NoError(b, err)
		}
		require.NoError(b, batch.Close())
	}
}
