apiVersion: apps/v1
kind: Deployment
{{ include "errand.metadata" . }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "errand.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "errand.labels" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # A Service named errand would otherwise fill the environment with ERRAND_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 30 }}
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        {{- with .Values.seccompProfile }}
        seccompProfile: {{ toJson . }}
        {{- end }}
      containers:
        - name: errand
          image: {{ required "set image to your build of docker/Dockerfile" .Values.image | quote }}
          ports: [{ name: http, containerPort: 8420 }]
          envFrom:
            - secretRef: { name: {{ .Values.secret | quote }} }
          env:
            {{- range list "DATABASE_URL" "ERRAND_API_KEY" "ERRAND_SECRET_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: { name: {{ $.Values.secret | quote }}, key: {{ . }} }
            {{- end }}
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            {{- $own := dict "ERRAND_NODE_URL" "http://$(POD_IP):8420" "ERRAND_LOG_JSON" true "ERRAND_DRAIN_SESSIONS" true }}
            {{- $sized := dict "ERRAND_MAX_SESSIONS" (int .Values.maxSessions) "ERRAND_MAX_WAITING_RUNS" (int .Values.maxWaitingRuns) "ERRAND_DRAIN_SECONDS" (int .Values.drainSeconds) }}
            {{- range $name, $value := mergeOverwrite $own $sized .Values.env }}
            - { name: {{ $name | quote }}, value: {{ $value | quote }} }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 3
            timeoutSeconds: 5
          lifecycle:
            # The pod leaves the Service before it starts to refuse sessions.
            preStop:
              sleep: { seconds: 5 }
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: scratch, emptyDir: {} }
