// Package cluster runs a real kube-apiserver on a real etcd or kine, and can
// stall the store so that both log slow calls.
package cluster

import (
	"context"
)

// Settings say how the apiserver logs, and whom it knows.
type Settings struct {
	// Verbosity is its -v. From Kubernetes 1.31 on, Trace blocks need 2.
	Verbosity int
	// Audit turns on an audit log of every request, at the Metadata level.
	Audit bool
	// Users has the groups of each user, besides the administrator.
	Users map[string][]string
	// APIServerFlags and EtcdFlags are added to the command lines.
	APIServerFlags, EtcdFlags []string
}

// Cluster is a control plane without nodes or controllers.
type Cluster struct {
	*APIServer

	etcd *etcd
}

// Start starts etcd and the apiserver, with their data and logs in dir, and
// waits until they are ready.
func Start(ctx context.Context, dir string, settings Settings) (*Cluster, error) {
	store, err := startEtcd(ctx, dir, settings.EtcdFlags)
	if err != nil {
		return nil, err
	}
	apiserver, err := startAPIServer(ctx, dir, store.url, settings)
	if err != nil {
		store.kill()
		return nil, err
	}
	return &Cluster{APIServer: apiserver, etcd: store}, nil
}

// Logs returns the paths of the apiserver's log, the log of the etcd member that
// serves it, and the audit log if there is one.
func (c *Cluster) Logs() []string {
	return c.logsWith(c.etcd.serving)
}

// PeerLog returns the path of the log of the etcd member that StallEtcd freezes.
func (c *Cluster) PeerLog() string {
	return c.etcd.peer.LogPath
}

// Stop stops the apiserver, so that its logs are complete, and then etcd.
func (c *Cluster) Stop() error {
	defer c.etcd.kill()
	return c.process.Stop()
}
