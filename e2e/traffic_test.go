package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/cluster"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

func TestTopAgreesWithDuckDB(t *testing.T) {
	t.Parallel()
	type row struct {
		User, Verb       string
		Requests, Failed int
		Seconds          float64
		P50              float64 `json:"p50_ms"`
		P99              float64 `json:"p99_ms"`
	}
	const query = `SELECT "user".username AS "user", verb, count(*) AS requests,
  count(*) FILTER (responseStatus.code >= 500 OR responseStatus.code = 429) AS failed,
  coalesce(sum(ms), 0) / 1000 AS seconds, coalesce(quantile_disc(ms, 0.5), 0) AS p50_ms, coalesce(quantile_disc(ms, 0.99), 0) AS p99_ms
FROM (SELECT *, CASE WHEN verb != 'watch' THEN epoch_us(stageTimestamp) - epoch_us(requestReceivedTimestamp) END / 1000 AS ms
  FROM read_json('%s', format = 'newline_delimited', columns = {stage: 'VARCHAR', verb: 'VARCHAR', "user": 'STRUCT(username VARCHAR)',
    responseStatus: 'STRUCT(code INTEGER)', requestReceivedTimestamp: 'TIMESTAMP', stageTimestamp: 'TIMESTAMP'}))
WHERE stage IN ('ResponseComplete', 'Panic') GROUP BY ALL`
	for _, capture := range []string{"slow-disk", "contention", "queueing", "quiet", "kubernetes-1.20"} {
		log := checkout.Path("testdata/captures/" + capture + "/audit.log.gz")
		var want []row
		require.NoError(t, json.Unmarshal([]byte(runProgram(t, "duckdb", fmt.Sprintf(query, log), "-json")), &want))
		var got struct{ Rows []row }
		require.NoError(t, json.Unmarshal([]byte(kubelag(t, "top", "--by", "user,verb", "--format", "json", log, log)), &got))
		require.NotEmpty(t, want)
		require.Len(t, got.Rows, len(want), capture)
		rows := map[[2]string]row{}
		for _, r := range got.Rows {
			rows[[2]string{r.User, r.Verb}] = r
		}
		for _, w := range want {
			g := rows[[2]string{w.User, w.Verb}]
			assert.Equal(t, []int{w.Requests, w.Failed}, []int{g.Requests, g.Failed}, w)
			assert.InDelta(t, w.Seconds, g.Seconds, 0.001, w)
			assert.InDelta(t, w.P50, g.P50, 0.01*w.P50+0.001, w)
			assert.InDelta(t, w.P99, g.P99, 0.01*w.P99+0.001, w)
		}
	}
}

func TestThePrintedFlowSchemaHoldsAFlood(t *testing.T) {
	c := startCluster(t, cluster.Settings{Audit: true})
	kubectl := func(stdin string, args ...string) string {
		return runProgram(t, "kubectl", stdin, append([]string{"--kubeconfig", c.Kubeconfig, "--cache-dir", t.TempDir()}, args...)...)
	}
	kubectl("", "-n", "kube-system", "create", "serviceaccount", "flooder")
	kubectl("", "create", "clusterrolebinding", "flooder", "--clusterrole=cluster-admin", "--serviceaccount=kube-system:flooder")
	token := strings.TrimSpace(kubectl("", "-n", "kube-system", "create", "token", "flooder"))
	read := cluster.Request{Method: http.MethodGet, Path: "/api/v1/namespaces/kube-system", Header: http.Header{"Authorization": {"Bearer " + token}}}
	require.NoError(t, process.Poll(patiently(t), func(ctx context.Context) error {
		_, err := c.Do(ctx, read)
		return err
	}))

	// The flood goes on until top sees it, however busy this machine is.
	flooding, stop := context.WithCancel(t.Context())
	var senders sync.WaitGroup
	for range 2 {
		senders.Go(func() {
			for flooding.Err() == nil {
				_, _ = c.Do(flooding, read)
				time.Sleep(2 * time.Millisecond)
			}
		})
	}
	var manifest string
	err := process.Poll(patiently(t), func(context.Context) error {
		time.Sleep(time.Second)
		manifest = kubelag(t, append([]string{"top", "--format", "yaml"}, c.Logs()...)...)
		if !strings.Contains(manifest, "kind: FlowSchema") {
			return errors.New("no flood yet")
		}
		return nil
	})
	stop()
	senders.Wait()
	require.NoError(t, err)

	// While etcd stalls, each request keeps its seat.
	refusedOfABurst := func(r cluster.Request) int64 {
		var refused atomic.Int64
		require.NoError(t, c.StallEtcd(3*time.Second))
		for range 100 {
			senders.Go(func() {
				if response, _ := c.Do(t.Context(), r); response.Status == http.StatusTooManyRequests {
					refused.Add(1)
				}
			})
		}
		senders.Wait()
		return refused.Load()
	}
	assert.Zero(t, refusedOfABurst(read))
	kubectl(manifest, "apply", "-f", "-")
	_, schemas, found := strings.Cut(manifest, "---")
	require.True(t, found)
	kubectl(schemas, "wait", "--for=condition=Dangling=False", "-f", "-")
	assert.Positive(t, refusedOfABurst(read))
	read.Path = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/flooder"
	assert.Zero(t, refusedOfABurst(read), "its leader lease is not held")
}
