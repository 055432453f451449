{{- if not (has .Values.mode (list "receiver" "agent" "gateway")) }}
{{- fail "mode must be receiver, agent or gateway" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  labels:
    {{- include "kubelag.labels" . | nindent 4 }}
data:
  mode.yaml: |
    {{- .Files.Get (printf "configs/%s.yaml" .Values.mode) | nindent 4 }}
  pod.yaml: |
    {{- if eq .Values.mode "gateway" }}
    receivers:
      otlp:
        protocols:
          grpc:
            endpoint: "[${env:POD_IP}]:4317"
    {{- end }}
    extensions:
      health_check:
        endpoint: "[${env:POD_IP}]:13133"
    service:
      extensions: [file_storage, health_check]
      telemetry:
        metrics:
          readers:
            - pull: {exporter: {prometheus: {host: "${env:POD_IP}", port: 8888}}}
  values.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
