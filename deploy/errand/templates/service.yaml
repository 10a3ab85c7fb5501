apiVersion: v1
kind: Service
{{ include "errand.metadata" . }}
spec:
  selector: {{- include "errand.labels" . | nindent 4 }}
  ports: [{ name: http, port: 8420, targetPort: http }]
