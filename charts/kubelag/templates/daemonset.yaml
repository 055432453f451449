{{- if ne .Values.mode "gateway" }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name | quote }}
  labels:
    {{- include "kubelag.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "kubelag.labels" . | nindent 6 }}
  template:
    {{- include "kubelag.pod" (list . .Values.node) | nindent 4 }}
{{- end }}
