package e2e

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/cluster"
	"github.com/kubelag/kubelag/e2e/internal/collector"
	"github.com/kubelag/kubelag/e2e/internal/jaeger"
	"github.com/kubelag/kubelag/e2e/internal/otlpfile"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

// writeWebhookFiles writes the credentials, and the file for --audit-webhook-config-file that the example's comment gives.
func writeWebhookFiles(t *testing.T, dir, address string) (kubeconfig string) {
	t.Helper()
	authority, err := collector.NewAuthority(dir)
	require.NoError(t, err)
	require.NoError(t, authority.Issue(dir, "webhook", x509.ExtKeyUsageServerAuth))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte(rand.Text()), 0o600))

	example := readFile(t, checkout.Path("examples/collector/audit-webhook.yaml"))
	text := example[strings.Index(example, "#   apiVersion"):strings.Index(example, "receivers:")]
	text = strings.NewReplacer("#   ", "", "127.0.0.1:14319", address).Replace(text)
	kubeconfig = filepath.Join(dir, "webhook.kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, []byte(text), 0o600))
	return kubeconfig
}

func postWithWrongToken(t *testing.T, tlsDir, address string) (status int) {
	t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(readFile(t, filepath.Join(tlsDir, "ca.crt"))))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	defer client.CloseIdleConnections()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+address+"/audit", strings.NewReader("{}"))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer wrong")
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestBatchesOfARealAuditWebhookJoinWithTheOtherLogs(t *testing.T) {
	tlsDir, clusterDir, address := t.TempDir(), t.ArtifactDir(), freeAddress(t)
	kubeconfig := writeWebhookFiles(t, tlsDir, address)
	backend := startRecorder(t)
	settings := collector.Example("audit-webhook.yaml", map[string]string{
		"KUBELAG_CLUSTER": "blue", "KUBELAG_LISTEN": address, "KUBELAG_TLS_DIR": tlsDir, "KUBELAG_OTLP_ENDPOINT": backend.endpoint,
	})
	settings.Extensions = append(settings.Extensions, "bearertokenauth")
	settings.Flags = []string{"--feature-gates=stanza.synchronousLogEmitter"}
	settings.Set["receivers.file_log.include"] = fmt.Sprintf("[%[1]s/apiserver.log, %[1]s/etcd-0.log]", clusterDir)
	settings.Set["connectors.kubelag.timezone"] = "UTC"
	otelcol := startService(t, "collector", settings)
	assert.Equal(t, http.StatusUnauthorized, postWithWrongToken(t, tlsDir, address))
	// The apiserver's start fills whole batches of 400 events. The audit file is only for comparison.
	c := startCluster(t, cluster.Settings{Verbosity: 2, Audit: true, APIServerFlags: []string{
		"--audit-webhook-config-file=" + kubeconfig, "--audit-webhook-batch-max-wait=5s",
	}})

	require.NoError(t, c.StallEtcd(2*time.Second))
	create, err := c.Do(t.Context(), cluster.Request{
		Method: http.MethodPost, Path: "/api/v1/namespaces/kube-system/configmaps", Body: `{"metadata":{"name":"stalled"}}`,
	})
	require.NoError(t, err)
	ofOtherTraces := func(span otlpfile.Span) bool { return span.TraceID != jaeger.TraceID(create.AuditID) }
	require.NoError(t, process.Poll(patiently(t), func(context.Context) error {
		if len(slices.DeleteFunc(backend.spans(), ofOtherTraces)) == 0 {
			return fmt.Errorf("request %s has no span yet", create.AuditID)
		}
		return nil
	}))
	require.NoError(t, c.Stop())

	want, err := otlpfile.Spans([]byte(kubelag(t, append([]string{"convert", "--cluster", "blue", "--timezone", "UTC"}, c.Logs()...)...)))
	require.NoError(t, err)
	want = slices.DeleteFunc(want, ofOtherTraces)
	assertNone(t, backend.waitFor(want), "never came")
	got := slices.DeleteFunc(backend.spans(), ofOtherTraces)
	assert.ElementsMatch(t, texts(want), texts(got))
	// Only an audit event names the user, and only etcd's log has the raft wait.
	assert.Contains(t, fmt.Sprint(got), `"stringValue":"admin"`)
	assert.Contains(t, fmt.Sprint(got), "process raft request")
	assert.Zero(t, otelcol.metric("otelcol_receiver_refused_log_records", ""))
}

func texts(spans []otlpfile.Span) (all []string) {
	for _, span := range spans {
		all = append(all, span.String())
	}
	return all
}
