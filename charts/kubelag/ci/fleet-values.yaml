# Values with which every mode renders.
image: registry.example.com/otelcol-kubelag:dev
cluster: my-cluster
otlpEndpoint: jaeger.observability.svc:4317
tlsSecret: kubelag-tls
gateways: [kubelag-0.example.com:4317, kubelag-1.example.com:4317]
