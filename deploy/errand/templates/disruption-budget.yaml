apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "errand.metadata" . }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "errand.labels" . | nindent 6 }}
