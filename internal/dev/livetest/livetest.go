// Package livetest has what the tests of the receiver and the connector share.
package livetest

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// FailedReconciles is a controller's log of count reconciles, a millisecond
// apart, that each end in an error of 2,200 characters.
func FailedReconciles(count int) string {
	var log strings.Builder
	cause := strings.Repeat("too cold; ", 220)
	for n := range count {
		at := time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC).Add(time.Duration(n) * time.Millisecond)
		fmt.Fprintf(&log, `{"level":"error","ts":%q,"msg":"Reconciler error","controller":"kiln","namespace":"shop","name":"kiln-%d","reconcileID":"%d","error":%q}`+"\n",
			at.Format(time.RFC3339Nano), n, n, cause)
	}
	return log.String()
}

// OverGRPC returns a consumer that exports to a gRPC OTLP server with default
// limits, and the sink behind that server. The consumer gives up on a batch
// that is refused, as the Collector's exporter does on one that is too large.
func OverGRPC(t *testing.T) (consumer.Traces, *consumertest.TracesSink) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server, service := grpc.NewServer(), new(traceService)
	ptraceotlp.RegisterGRPCServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	next, err := consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
		_, err := ptraceotlp.NewGRPCClient(conn).Export(ctx, ptraceotlp.NewExportRequestFromTraces(traces))
		if err != nil {
			return consumererror.NewPermanent(err)
		}
		return nil
	})
	require.NoError(t, err)
	return next, &service.sink
}

type traceService struct {
	ptraceotlp.UnimplementedGRPCServer

	sink consumertest.TracesSink
}

func (s *traceService) Export(ctx context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	return ptraceotlp.NewExportResponse(), s.sink.ConsumeTraces(ctx, request.Traces())
}
