{{- define "errand.labels" -}}
app.kubernetes.io/name: errand
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "errand.metadata" -}}
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "errand.labels" . | nindent 4 }}
{{- end }}
