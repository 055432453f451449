package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/cluster"
)

func TestLockedDatabaseOfARealKineIsNamedAndJoined(t *testing.T) {
	c, err := cluster.StartOnKine(t.Context(), t.ArtifactDir(), cluster.Settings{Verbosity: 2, Audit: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Stop()) })

	const configMaps = "/api/v1/namespaces/kube-system/configmaps"
	body := func(name, colour string) string {
		return fmt.Sprintf(`{"metadata":{"name":%q},"data":{"colour":%q}}`, name, colour)
	}
	for _, name := range []string{"updated", "patched", "deleted"} {
		_, err := c.Do(t.Context(), cluster.Request{Method: http.MethodPost, Path: configMaps, Body: body(name, "red")})
		require.NoError(t, err)
	}
	writes := map[string]cluster.Request{
		"created": {Method: http.MethodPost, Path: configMaps, Body: body("created", "blue")},
		"updated": {Method: http.MethodPut, Path: configMaps + "/updated", Body: body("updated", "blue")},
		"deleted": {Method: http.MethodDelete, Path: configMaps + "/deleted"},
		"patched": {
			Method: http.MethodPatch, Path: configMaps + "/patched", Body: body("patched", "blue"),
			Header: http.Header{"Content-Type": {"application/merge-patch+json"}},
		},
	}

	require.NoError(t, c.LockDatabase(t.Context(), 4*time.Second))
	responses := doAtOnce(t, c.APIServer, writes)
	require.NoError(t, c.Stop())

	t.Run("explain names kine", func(t *testing.T) {
		explained := kubelag(t, append([]string{"explain", "--format", "json"}, c.Logs()...)...)
		var report struct{ Incidents []struct{ Cause string } }
		require.NoError(t, json.Unmarshal([]byte(explained), &report))
		require.NotEmpty(t, report.Incidents, explained)
		assert.Equal(t, "kine", report.Incidents[0].Cause, explained)
	})

	t.Run("each write has its own statement", func(t *testing.T) {
		backend := startJaeger(t)
		replay(t, backend.OTLPGRPC, c.Logs())
		for name, response := range responses {
			trace := traceOf(t, backend, response.AuditID)
			assertWellFormed(t, trace)
			var statements []string
			for _, span := range trace.Spans {
				if span.Service == "kine" {
					statements = append(statements, span.Name+" "+span.Attributes["etcd.key"])
				}
			}
			assert.Equal(t, []string{"transaction /registry/configmaps/kube-system/" + name}, statements, "the tree is\n%s", trace)
		}
	})
}

// doAtOnce makes requests side by side, all of which must succeed.
func doAtOnce(t *testing.T, server *cluster.APIServer, requests map[string]cluster.Request) map[string]cluster.Response {
	t.Helper()
	responses := map[string]cluster.Response{}
	var failures error
	var lock sync.Mutex
	var running sync.WaitGroup
	for name, request := range requests {
		running.Go(func() {
			response, err := server.Do(patiently(t), request)
			lock.Lock()
			defer lock.Unlock()
			responses[name] = response
			failures = errors.Join(failures, err)
		})
	}
	running.Wait()
	require.NoError(t, failures)
	return responses
}
