type: kubelag
display_name: kubelag Receiver
description: Follows the logs of a Kubernetes control plane and makes traces of its slow requests, events of its incidents, and metrics of its traffic.
github_project: kubelag/kubelag

status:
  class: receiver
  disable_codecov_badge: true
  stability:
    alpha: [traces, logs, metrics]
  warnings: [Statefulness]

tests:
  config:
    include: [testdata/no-such-file.log]

attributes:
  reason:
    description: Why an entry gave no span.
    type: string
    enum: [unreadable, no_end_time, forged, over_limit, duplicate, unattached]

telemetry:
  metrics:
    receiver_kubelag_ambiguous_calls:
      enabled: true
      stability: alpha
      description: etcd calls left unjoined because several requests fit them about equally.
      unit: "{call}"
      sum:
        value_type: int
        monotonic: true
    receiver_kubelag_checkpoint_written:
      enabled: true
      stability: alpha
      description: Bytes of checkpoints that the storage extension has stored.
      unit: "By"
      sum:
        value_type: int
        monotonic: true
    receiver_kubelag_clock_offset:
      enabled: true
      stability: alpha
      description: The largest correction now applied to an etcd clock, positive if etcd is ahead.
      unit: "s"
      gauge:
        value_type: double
    receiver_kubelag_delay:
      enabled: true
      stability: alpha
      description: How long time is held back for sources that are late.
      unit: "s"
      gauge:
        value_type: double
    receiver_kubelag_evicted_entries:
      enabled: true
      stability: alpha
      description: Entries sent early, unjoined, to stay within max_held_mib.
      unit: "{entry}"
      sum:
        value_type: int
        monotonic: true
    receiver_kubelag_held:
      enabled: true
      stability: alpha
      description: Memory taken by entries that wait to be joined.
      unit: "By"
      gauge:
        value_type: int
    receiver_kubelag_joined_calls:
      enabled: true
      stability: alpha
      description: etcd calls put under the request that made them.
      unit: "{call}"
      sum:
        value_type: int
        monotonic: true
    receiver_kubelag_late_entries:
      enabled: true
      stability: alpha
      description: Entries that arrived after their time had passed, and may be unjoined.
      unit: "{entry}"
      sum:
        value_type: int
        monotonic: true
    receiver_kubelag_lines:
      enabled: true
      stability: alpha
      description: Log lines read.
      unit: "{line}"
      sum:
        value_type: int
        monotonic: true
    receiver_kubelag_refused_spans:
      enabled: true
      stability: alpha
      description: Spans dropped because the next consumer refused them for good.
      unit: "{span}"
      sum:
        value_type: int
        monotonic: true
    receiver_kubelag_spans:
      enabled: true
      stability: alpha
      description: Spans made.
      unit: "{span}"
      sum:
        value_type: int
        monotonic: true
    receiver_kubelag_unreadable_entries:
      enabled: true
      stability: alpha
      description: Entries that gave no span.
      unit: "{entry}"
      sum:
        value_type: int
        monotonic: true
      attributes: [reason]
