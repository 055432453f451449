package cluster

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// This file knows the control planes that run in no pod, and the commands that get their logs.

// cloudName finds a cluster's own name in the one that aws or gcloud gives it in a kubeconfig. A shell reads it as one word.
var cloudName = regexp.MustCompile(`^(?:arn:aws[-\w]*:eks:[-\w]+:\d+:cluster/|gke_[^_]+_[^_]+_)?(\w[-\w]*)$`)

// hider says who would hide this cluster's control plane, if it is not to be seen.
func (c *Client) hider(version string) Gap {
	gap := Gap{Kind: hidden, Time: c.options.Since}
	switch host := c.server.Hostname(); {
	case strings.Contains(version, "-eks-"):
		gap.Kind = hiddenByEKS
	case strings.Contains(version, "-gke."):
		gap.Kind = hiddenByGKE
	case strings.HasSuffix(host, ".azmk8s.io"):
		gap.Kind = hiddenByAKS
	case strings.Contains(version, "+k3s"):
		gap.Kind = hiddenByK3s
	}
	// A name that neither wrote is the user's own, and may not be the cloud's.
	match := cloudName.FindStringSubmatch(c.name)
	if match != nil && match[1] != c.name {
		gap.Name = match[1]
	}
	return gap
}

func (g Gap) commands() []string {
	name := "CLUSTER"
	match := cloudName.FindStringSubmatch(g.Name)
	if match != nil {
		name = match[1]
	}
	since := g.Time.UTC().Format(time.RFC3339)
	journal := func(units, file string) string {
		return fmt.Sprintf("sudo journalctl %s--utc --since '%s UTC' -o short-iso-precise > %s", units, g.Time.UTC().Format(time.DateTime), file)
	}
	switch g.Kind {
	case down, hidden:
		return []string{"sudo tar czhf pods.tar.gz /var/log/pods", journal("", "journal.log")}
	case noEtcd:
		return []string{journal("-u etcd ", "etcd.log")}
	case hiddenByK3s:
		return []string{journal("-u k3s ", "k3s.log")}
	case hiddenByEKS:
		return []string{fmt.Sprintf("aws logs filter-log-events --log-group-name /aws/eks/%s/cluster --start-time %d > eks.json", name, g.Time.UnixMilli())}
	case hiddenByGKE:
		return []string{fmt.Sprintf(`gcloud logging read '(resource.type="k8s_control_plane_component" OR resource.type="k8s_cluster")`+
			` AND resource.labels.cluster_name="%s" AND timestamp>="%s"' --format=json > gke.json`, name, since)}
	case hiddenByAKS:
		return []string{fmt.Sprintf(`az monitor log-analytics query --workspace WORKSPACE_ID --analytics-query 'union AKSControlPlane, AKSAudit' --timespan %s/%s > aks.json`,
			since, g.Time.Add(24*time.Hour).UTC().Format(time.RFC3339))}
	}
	return nil
}
