# A second wall, for a browser that has broken out of its sandbox and so out of the service's own guard.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "errand.metadata" . }}
spec:
  podSelector:
    matchLabels: {{- include "errand.labels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: 8420 }]
      from:
        - podSelector:
            matchLabels: {{- include "errand.labels" . | nindent 14 }}
        {{- range .Values.networkPolicy.from }}
        - {{ toJson . }}
        {{- end }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - ports: [{ port: 8420 }]
      to:
        - podSelector:
            matchLabels: {{- include "errand.labels" . | nindent 14 }}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 168.63.129.16/32, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: "2000::/3" }
    {{- range .Values.networkPolicy.egress }}
    - {{ toJson . }}
    {{- end }}
