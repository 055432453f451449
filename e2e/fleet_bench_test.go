package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/capture"
)

// BenchmarkFleet plays the busiest capture at real speed into every cluster at
// once, through one gateway. Run it with -benchtime=1x.
func BenchmarkFleet(b *testing.B) {
	const (
		cpuSeconds = "otelcol_process_cpu_seconds"
		resident   = "otelcol_process_memory_rss"
		mebibyte   = 1 << 20
	)
	lines := loadCapture(b, "slow-disk")
	for _, clusters := range []int{10, 50} {
		b.Run(fmt.Sprint("clusters=", clusters), func(b *testing.B) {
			f := startFleet(b, 1, "1m")
			members := make([]*member, clusters)
			for i := range members {
				members[i] = f.startMember(fmt.Sprint("cluster-", i))
			}
			gateway, agent := f.gateways[0], members[0].agent
			gatewayCPU, agentCPU, began := gateway.metric(cpuSeconds, ""), agent.metric(cpuSeconds, ""), time.Now()

			played := make(chan error, 1)
			go func() { played <- capture.Play(b.Context(), lines, 1, writeToAll(members)) }()
			var gatewayRSS, agentRSS float64
			sample := func() {
				time.Sleep(2 * time.Second)
				gatewayRSS, agentRSS = max(gatewayRSS, gateway.metric(resident, "")), max(agentRSS, agent.metric(resident, ""))
			}
			for len(played) == 0 {
				sample()
			}
			require.NoError(b, <-played)
			length := time.Since(began).Seconds()
			agentCPU = agent.metric(cpuSeconds, "") - agentCPU
			for range 11 { // the last requests are sent some 9 s and max_delay later
				sample()
			}
			require.Equal(b, clusters*len(lines), int(gateway.metric(gatewayLines, "")))

			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(clusters*len(lines))/length, "lines/s")
			b.ReportMetric(gateway.metric("otelcol_connector_kubelag_spans", "")/length, "spans/s")
			b.ReportMetric(gateway.metric("otelcol_connector_kubelag_late", ""), "late")
			b.ReportMetric((gateway.metric(cpuSeconds, "")-gatewayCPU)/length, "gateway-cores")
			b.ReportMetric(gatewayRSS/mebibyte, "gateway-MiB")
			stored, err := os.Stat(filepath.Join(gateway.dir, "state", "connector_kubelag_"))
			require.NoError(b, err)
			b.ReportMetric(float64(stored.Size())/mebibyte, "stored-MiB")
			b.ReportMetric(agentCPU/length, "agent-cores")
			b.ReportMetric(agentRSS/mebibyte, "agent-MiB")
		})
	}
}
