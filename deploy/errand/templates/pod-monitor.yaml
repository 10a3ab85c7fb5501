{{- if .Values.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "errand.metadata" . }}
spec:
  selector:
    matchLabels: {{- include "errand.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      authorization:
        credentials: { name: {{ .Values.secret | quote }}, key: ERRAND_API_KEY }
{{- end }}
