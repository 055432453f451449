package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
)

const (
	// kubectlSecret is in the token, a header, a query and the body.
	kubectlSecret = "s3cr3t"
	kubectlDelay  = 2 * time.Second
	podsPath      = "/api/v1/namespaces/default/pods"
)

// startSlowAPI serves just enough for "kubectl get pods", and is slow at one path.
func startSlowAPI(t *testing.T, slowPath string) *httptest.Server {
	answers := map[string]string{
		"/api":    `{"kind":"APIVersions","versions":["v1"]}`,
		"/apis":   `{"kind":"APIGroupList","apiVersion":"v1","groups":[]}`,
		"/api/v1": `{"kind":"APIResourceList","groupVersion":"v1","resources":[{"name":"pods","namespaced":true,"kind":"Pod","verbs":["list"]}]}`,
		podsPath:  `{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"` + kubectlSecret + `"}}]}`,
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == slowPath {
			time.Sleep(kubectlDelay)
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Set-Cookie", kubectlSecret)
		w.Header().Set("Audit-Id", "id"+strings.ReplaceAll(r.URL.Path, "/", "-"))
		fmt.Fprint(w, answers[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	return server
}

// logOfKubectl returns the path of what a real kubectl logs while it lists pods.
func logOfKubectl(t *testing.T, server, user string, verbosity int) string {
	program, err := checkout.Program("kubectl")
	require.NoError(t, err)
	dir := t.ArtifactDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
  clusters: [{name: a, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: a, user: %s}]}`, server, user), 0o600))
	log, err := os.Create(filepath.Join(dir, "kubectl.log"))
	require.NoError(t, err)
	defer log.Close()
	cmd := exec.CommandContext(patiently(t), program, "--kubeconfig", kubeconfig, "--cache-dir", t.TempDir(), fmt.Sprintf("-v=%d", verbosity), "get", "pods", "-l", kubectlSecret)
	cmd.Stderr = log
	require.NoError(t, cmd.Run())
	return log.Name()
}

func TestExplainSaysWhyARealKubectlWasSlow(t *testing.T) {
	const token = "{token: " + kubectlSecret + "}"
	credential := `{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"` + kubectlSecret + `"}}`
	slowPlugin := fmt.Sprintf(`{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: sh, args: [-c, %q]}}`,
		fmt.Sprintf("sleep %g; echo '%s'", kubectlDelay.Seconds(), credential))
	for _, c := range []struct {
		verbosity            int
		slowPath, user, want string
	}{
		{6, podsPath, token, "round-trip"},
		{7, "/api/v1", token, "discovery"},
		{8, podsPath, token, "round-trip"},
		{9, podsPath, token, "server"},
		{9, "", slowPlugin, "outside-server"},
	} {
		t.Run(fmt.Sprintf("%s at -v=%d", c.want, c.verbosity), func(t *testing.T) {
			t.Parallel()
			log := logOfKubectl(t, startSlowAPI(t, c.slowPath).URL, c.user, c.verbosity)
			explained := kubelag(t, "explain", "--format", "json", log)
			var report struct {
				Runs []struct {
					Requests int
					Parts    []struct{ Name string }
				} `json:"client_runs"`
			}
			require.NoError(t, json.Unmarshal([]byte(explained), &report))
			require.Len(t, report.Runs, 1, explained)
			assert.Equal(t, 4, report.Runs[0].Requests, explained)
			assert.Equal(t, c.want, report.Runs[0].Parts[0].Name, explained)

			converted := kubelag(t, "convert", log)
			assert.Equal(t, c.verbosity >= 8, strings.Contains(converted, "id-api-v1-namespaces-default-pods"))
			assert.NotContains(t, explained+converted+kubelag(t, "show", log), kubectlSecret)
		})
	}
}
