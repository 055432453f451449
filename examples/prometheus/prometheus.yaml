# Scrapes a collector that runs examples/collector/alerts.yaml. See docs/alerts.md.
#
#   prometheus --config.file examples/prometheus/prometheus.yaml --enable-feature exemplar-storage
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yaml]

scrape_configs:
  - job_name: kubelag
    static_configs:
      - targets:
          - 127.0.0.1:8889 # the cluster's metrics
          - 127.0.0.1:8888 # the collector's own
