package kubelagconnector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"

	"github.com/kubelag/kubelag/connector/kubelagconnector/internal/metadata"
	"github.com/kubelag/kubelag/internal/dev/livetest"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
)

// This test has a real socket, so it runs on the real clock.
func TestLongErrorsAllReachAStockGRPCServer(t *testing.T) {
	next, sink := livetest.OverGRPC(t)
	c, err := createLogsToTraces(t.Context(), connectortest.NewNopSettings(metadata.Type), defaults(), next)
	require.NoError(t, err)
	require.NoError(t, c.Start(t.Context(), componenttest.NewNopHost()))
	lines := observed([]tracetest.Log{{Path: "operator.log", Text: livetest.FailedReconciles(2000)}})

	require.NoError(t, c.ConsumeLogs(t.Context(), batchOf("blue", lines, asText)))
	require.NoError(t, c.Shutdown(t.Context()))

	assert.Equal(t, 2000, len(tracetest.Trees(t, sink.AllTraces()))) //nolint:testifylint // Len would print megabytes
}
