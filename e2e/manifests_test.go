package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/cluster"
)

func TestManifestsApplyToARealAPIServer(t *testing.T) {
	c := startCluster(t, cluster.Settings{})
	cache := t.TempDir()
	kubectl := func(args ...string) string {
		return run(t, nil, "kubectl", append([]string{"--kubeconfig", c.Kubeconfig, "--cache-dir", cache, "--namespace", "kubelag"}, args...)...)
	}
	podSpec := func(path string) string {
		return kubectl("get", "daemonset/kubelag", "-o", "jsonpath={.spec.template.spec"+path+"}")
	}
	kubectl("create", "namespace", "kubelag", "--save-config")
	kubectl("label", "namespace", "kubelag", "pod-security.kubernetes.io/warn=restricted")

	applied := kubectl("apply", "--validate=strict", "-k", checkout.Path("examples/kubernetes"))

	t.Run("only host paths and root keep it from the restricted level", func(t *testing.T) {
		_, warning, _ := strings.Cut(applied, `would violate PodSecurity "restricted:latest": `)
		warning, _, _ = strings.Cut(warning, "\n")
		assert.Equal(t, "restricted volume types, runAsNonRoot != true, runAsUser=0", regexp.MustCompile(` \([^)]*\)`).ReplaceAllString(warning, ""))
	})
	t.Run("only the checkpoint is writable", func(t *testing.T) {
		var writable []string
		for _, mount := range readYAML[[]struct {
			Name     string
			ReadOnly bool `yaml:"readOnly"`
		}](t, podSpec(".containers[0].volumeMounts")) {
			if !mount.ReadOnly {
				writable = append(writable, mount.Name)
			}
		}
		assert.Equal(t, []string{"checkpoint"}, writable)
		assert.Equal(t, "true", podSpec(".containers[0].securityContext.readOnlyRootFilesystem"))
	})
	t.Run("it selects control-plane nodes, whatever their label's value", func(t *testing.T) {
		kubectl("create", "-f", checkout.Path("e2e/testdata/nodes.yaml"))
		assert.Empty(t, podSpec(".nodeSelector"))
		required := readYAML[[]map[string]string](t, podSpec(".affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*].matchExpressions"))
		require.Len(t, required, 1)
		require.Equal(t, "Exists", required[0]["operator"])
		// No controller runs here. To the apiserver, a bare key means Exists.
		assert.Equal(t, "k3s kubeadm", kubectl("get", "nodes", "--selector", required[0]["key"], "-o", "jsonpath={.items[*].metadata.name}"))
	})
	t.Run("its pod is admitted", func(t *testing.T) {
		pod := filepath.Join(t.TempDir(), "pod.json")
		require.NoError(t, os.WriteFile(pod, []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"kubelag"},"spec":`+podSpec("")+`}`), 0o600))
		assert.Contains(t, kubectl("create", "-f", pod), "pod/kubelag created")
	})
	t.Run("its config is valid", func(t *testing.T) {
		data := func(nameAt string) map[string]string {
			return readYAML[map[string]string](t, kubectl("get", "configmap", podSpec(nameAt), "-o", "jsonpath={.data}"))
		}
		env := environment(data(".containers[0].envFrom[0].configMapRef.name"))
		env = append(env, "POD_IP=127.0.0.1", "CONFIG="+data(".volumes[*].configMap.name")["collector.yaml"])
		assert.Empty(t, run(t, env, "otelcol-kubelag", "validate", "--config=env:CONFIG"))
	})
}
