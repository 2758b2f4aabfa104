{{- $labels := include "sandboxd.labels" (list . "gateway") }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-gateway
spec:
  selector: {{ $labels }}
  ipFamilies: [IPv4]
  {{- with .Values.gateway.serviceAddress }}
  clusterIP: {{ . }}
  {{- end }}
  ports:
    - { name: http, port: 9091 }
    - { name: egress, port: 9100 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-gateway
  labels: {{ $labels }}
spec:
  replicas: {{ .Values.gateway.replicas }}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
    spec:
      automountServiceAccountToken: false
      # A gateway that is told to stop lets model streams finish for up to ten minutes.
      terminationGracePeriodSeconds: 620
      securityContext: {{- include "sandboxd.podSecurity" . | nindent 8 }}
      imagePullSecrets: {{ toJson .Values.images.pullSecrets }}
      nodeSelector: {{ toJson .Values.gateway.nodeSelector }}
      tolerations: {{ toJson .Values.gateway.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: {{ $labels }} }
      volumes:
        - { name: usage, emptyDir: {} }
      containers:
        - name: gateway
          image: {{ include "sandboxd.serverImage" . }}
          command: [sandboxd, gateway]
          securityContext: {{ include "sandboxd.containerSecurity" . }}
          resources: {{ toJson .Values.gateway.resources }}
          volumeMounts:
            - { name: usage, mountPath: /var/lib/sandboxd/run/usage }
          # Ready once it has the table. It stays so while the control plane restarts.
          readinessProbe: { httpGet: { path: /healthz, port: 9091 }, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 10 }
          # The Service and the Ingress take a moment to stop sending it connections.
          lifecycle: { preStop: { sleep: { seconds: 3 } } }
          envFrom:
            - secretRef: { name: {{ .Release.Name }}-link }
          env:
            - { name: SANDBOXD_GATEWAY_BIND, value: "0.0.0.0:9091" }
            - { name: SANDBOXD_EGRESS_BIND, value: "0.0.0.0:9100" }
            - { name: SANDBOXD_LINK_ADDRESS, value: "{{ include "sandboxd.serviceAddress" (list . "control") }}:9092" }
            - { name: SANDBOXD_LOG_LEVEL, value: {{ .Values.settings.SANDBOXD_LOG_LEVEL | default "info" | quote }} }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{ $labels }}
