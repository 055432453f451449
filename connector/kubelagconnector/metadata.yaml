type: kubelag
display_name: kubelag Connector
description: Makes traces of slow requests, events of incidents, and metrics of traffic from a Kubernetes control plane's logs, taken from any receiver.
github_project: kubelag/kubelag

status:
  class: connector
  disable_codecov_badge: true
  stability:
    alpha: [logs_to_traces, logs_to_logs, logs_to_metrics]
  warnings: [Statefulness]

attributes:
  cluster:
    description: The values of cluster_attributes, joined by slashes.
    type: string
  reason:
    description: Why an entry gave no span.
    type: string
    enum: [unreadable, no_end_time, forged, over_limit, duplicate, unattached]

telemetry:
  metrics:
    connector_kubelag_ambiguous_calls:
      enabled: true
      stability: alpha
      description: etcd calls left unjoined because several requests fit them about equally.
      unit: "{call}"
      sum:
        value_type: int
        monotonic: true
      attributes: [cluster]
    connector_kubelag_checkpoint_written:
      enabled: true
      stability: alpha
      description: Bytes of checkpoints that the storage extension has stored.
      unit: "By"
      sum:
        value_type: int
        monotonic: true
    connector_kubelag_clock_offset:
      enabled: true
      stability: alpha
      description: The largest correction now applied to an etcd clock, positive if etcd is ahead.
      unit: "s"
      gauge:
        value_type: double
      attributes: [cluster]
    connector_kubelag_delay:
      enabled: true
      stability: alpha
      description: How long time is held back for sources that are late.
      unit: "s"
      gauge:
        value_type: double
      attributes: [cluster]
    connector_kubelag_dropped_records:
      enabled: true
      stability: alpha
      description: Log records dropped because max_clusters was reached.
      unit: "{record}"
      sum:
        value_type: int
        monotonic: true
    connector_kubelag_evicted_entries:
      enabled: true
      stability: alpha
      description: Entries sent early, unjoined, to stay within max_held_mib.
      unit: "{entry}"
      sum:
        value_type: int
        monotonic: true
      attributes: [cluster]
    connector_kubelag_held:
      enabled: true
      stability: alpha
      description: Memory taken by entries that wait to be joined.
      unit: "By"
      gauge:
        value_type: int
      attributes: [cluster]
    connector_kubelag_joined_calls:
      enabled: true
      stability: alpha
      description: etcd calls put under the request that made them.
      unit: "{call}"
      sum:
        value_type: int
        monotonic: true
      attributes: [cluster]
    connector_kubelag_late_entries:
      enabled: true
      stability: alpha
      description: Entries that arrived after their time had passed, and may be unjoined.
      unit: "{entry}"
      sum:
        value_type: int
        monotonic: true
      attributes: [cluster]
    connector_kubelag_lines:
      enabled: true
      stability: alpha
      description: Log lines read.
      unit: "{line}"
      sum:
        value_type: int
        monotonic: true
      attributes: [cluster]
    connector_kubelag_refused_spans:
      enabled: true
      stability: alpha
      description: Spans dropped because the next consumer refused them for good.
      unit: "{span}"
      sum:
        value_type: int
        monotonic: true
    connector_kubelag_spans:
      enabled: true
      stability: alpha
      description: Spans made.
      unit: "{span}"
      sum:
        value_type: int
        monotonic: true
      attributes: [cluster]
    connector_kubelag_unreadable_entries:
      enabled: true
      stability: alpha
      description: Entries that gave no span.
      unit: "{entry}"
      sum:
        value_type: int
        monotonic: true
      attributes: [cluster, reason]
