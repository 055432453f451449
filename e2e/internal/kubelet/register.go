package kubelet

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/kubelag/kubelag/e2e/internal/cluster"
)

const podsPath = "/api/v1/namespaces/" + namespace + "/pods"

const nodeFormat = `{
  "metadata": {"name": %[1]q, "labels": {"kubernetes.io/hostname": %[1]q, "node-role.kubernetes.io/control-plane": ""}},
  "status": {
    "addresses": [{"type": "InternalIP", "address": %[2]q}],
    "daemonEndpoints": {"kubeletEndpoint": {"Port": %[3]s}}
  }
}`

const mirrorPodFormat = `{
  "metadata": {
    "name": %[1]q,
    "labels": {"component": %[2]q, "tier": "control-plane"},
    "annotations": {"kubernetes.io/config.source": "file", "kubernetes.io/config.hash": %[3]q, "kubernetes.io/config.mirror": %[3]q}
  },
  "spec": {
    "nodeName": %[4]q,
    "hostNetwork": true,
    "priorityClassName": "system-node-critical",
    "containers": [{"name": %[2]q, "image": %[2]q, "resources": {"requests": {"cpu": "100m"}}, %[5]s}],
    "volumes": [%[6]s]
  }
}`

// An apiserver that keeps an audit log mounts a folder of its node for it.
const (
	auditingCommand = `"command": ["kube-apiserver", "--audit-log-path=/var/log/` + auditFolder + `/audit.log"],
	  "volumeMounts": [{"name": "audit", "mountPath": "/var/log/` + auditFolder + `"}]`
	auditVolume = `{"name": "audit", "hostPath": {"path": "/var/log/` + auditFolder + `"}}`
)

const statusFormat = `{"status": {"phase": "Running", "containerStatuses": [{
  "name": %[1]q, "image": %[1]q, "imageID": "", "ready": true, "started": true, "restartCount": %[2]d,
  "state": {"running": {"startedAt": %[3]q}},
  "lastState": %[4]s
}]}}`

const terminatedFormat = `{"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": %q, "finishedAt": %q}}`

func (k *Kubelet) registerNode(ctx context.Context) error {
	host, port, err := net.SplitHostPort(k.server.Listener.Addr().String())
	if err != nil {
		return err
	}
	node := fmt.Sprintf(nodeFormat, k.node, host, port)
	_, err = k.apiserver.Do(ctx, cluster.Request{Method: http.MethodPost, Path: "/api/v1/nodes", Body: node})
	return err
}

func (p *Pod) register(ctx context.Context) error {
	command, volumes := fmt.Sprintf(`"command": [%q]`, p.component), ""
	if p.audits {
		command, volumes = auditingCommand, auditVolume
	}
	pod := fmt.Sprintf(mirrorPodFormat, p.Name, p.component, p.hash, p.kubelet.node, command, volumes)
	_, err := p.kubelet.apiserver.Do(ctx, cluster.Request{Method: http.MethodPost, Path: podsPath, Body: pod})
	if err != nil {
		return err
	}
	return p.reportStatus(ctx)
}

func (p *Pod) reportStatus(ctx context.Context) error {
	p.mu.Lock()
	starts := slices.Clone(p.starts)
	p.mu.Unlock()

	restarts := len(starts) - 1
	started := starts[restarts].Format(time.RFC3339)
	lastState := "{}"
	if restarts > 0 {
		lastState = fmt.Sprintf(terminatedFormat, starts[restarts-1].Format(time.RFC3339), started)
	}
	_, err := p.kubelet.apiserver.Do(ctx, cluster.Request{
		Method: http.MethodPatch, Path: podsPath + "/" + p.Name + "/status",
		Body:   fmt.Sprintf(statusFormat, p.component, restarts, started, lastState),
		Header: http.Header{"Content-Type": {"application/merge-patch+json"}},
	})
	return err
}
