{{- $labels := include "sandboxd.labels" (list . "control") }}
{{- $plane := .Values.controlPlane }}
{{- $sandboxes := .Values.sandboxes }}
{{- $podFields := pick $sandboxes "nodeSelector" "tolerations" "topologySpreadConstraints" "priorityClassName" }}
{{- $_ := set $podFields "imagePullSecrets" .Values.images.pullSecrets }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-data
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $plane.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ $plane.storage }} }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-control
spec:
  selector: {{ $labels }}
  ipFamilies: [IPv4]
  {{- with $plane.serviceAddress }}
  clusterIP: {{ . }}
  {{- end }}
  ports:
    - { name: api, port: 9090 }
    - { name: link, port: 9092 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-control
  labels: {{ $labels }}
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
      annotations: {{ merge (dict "sandboxd.settings" (pick .Values "settings" "domain" | toJson | cat .Values.ingress.tlsSecret | sha256sum)) $plane.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ .Release.Name }}-control
      securityContext: {{- include "sandboxd.podSecurity" . | nindent 8 }}
      imagePullSecrets: {{ toJson .Values.images.pullSecrets }}
      nodeSelector: {{ toJson $plane.nodeSelector }}
      tolerations: {{ toJson $plane.tolerations }}
      {{- if $plane.maintenance }}
      terminationGracePeriodSeconds: 1
      {{- end }}
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: {{ .Release.Name }}-data } }
        - { name: tmp, emptyDir: {} }
      containers:
        - name: sandboxd
          image: {{ include "sandboxd.serverImage" . }}
          securityContext: {{ include "sandboxd.containerSecurity" . }}
          resources: {{ toJson $plane.resources }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/sandboxd }
            - { name: tmp, mountPath: /tmp }
          {{- if $plane.maintenance }}
          command: [sleep, infinity]
          {{- else }}
          command: [sandboxd, serve]
          # Not /readyz: the API and the link must be reachable while the cluster's own API is not.
          startupProbe: { httpGet: { path: /healthz, port: 9090 }, periodSeconds: 1, failureThreshold: 600 }
          livenessProbe: { httpGet: { path: /healthz, port: 9090 }, timeoutSeconds: 10, failureThreshold: 6 }
          {{- end }}
          envFrom:
            - secretRef: { name: {{ .Release.Name }}-settings }
            {{- with .Values.settingsSecret }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
            - secretRef: { name: {{ .Release.Name }}-link }
          env:
            - { name: SANDBOXD_ENGINE, value: kubernetes }
            - { name: SANDBOXD_API_BIND, value: "0.0.0.0:9090" }
            - { name: SANDBOXD_LINK_BIND, value: "0.0.0.0:9092" }
            - { name: SANDBOXD_IMAGE, value: {{ required "images.sandbox must name the image built from image/Dockerfile" .Values.images.sandbox | quote }} }
            - { name: SANDBOXD_RUNTIME, value: {{ quote $sandboxes.runtimeClass }} }
            - { name: SANDBOXD_DNS, value: {{ join "," $sandboxes.dns | quote }} }
            - { name: SANDBOXD_PRIVATE_ALLOW, value: {{ join "," $sandboxes.privateAllow | quote }} }
            - { name: SANDBOXD_KUBERNETES_CLOSED_RANGES, value: {{ join "," .Values.networkPolicy.closedRanges | quote }} }
            - { name: SANDBOXD_KUBERNETES_NAMESPACE, value: {{ quote .Release.Namespace }} }
            - { name: SANDBOXD_KUBERNETES_RELEASE, value: {{ quote .Release.Name }} }
            - { name: SANDBOXD_KUBERNETES_NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            - { name: SANDBOXD_KUBERNETES_DATA_CLAIM, value: {{ .Release.Name }}-data }
            - { name: SANDBOXD_KUBERNETES_SERVER_IMAGE, value: {{ include "sandboxd.serverImage" . }} }
            - { name: SANDBOXD_KUBERNETES_GATEWAY_IP, value: {{ include "sandboxd.serviceAddress" (list . "gateway") | quote }} }
            - { name: SANDBOXD_KUBERNETES_STORAGE_CLASS, value: {{ quote $sandboxes.storageClass }} }
            - { name: SANDBOXD_KUBERNETES_CLONES, value: {{ include "sandboxd.clones" . | quote }} }
            - { name: SANDBOXD_KUBERNETES_CPU_REQUEST, value: {{ quote $sandboxes.cpuRequest }} }
            - { name: SANDBOXD_KUBERNETES_MEMORY_REQUEST_MB, value: {{ int $sandboxes.memoryRequestMb | quote }} }
            - { name: SANDBOXD_KUBERNETES_START_SECONDS, value: {{ quote $sandboxes.startSeconds }} }
            - { name: SANDBOXD_KUBERNETES_POD_FIELDS, value: {{ toJson $podFields | quote }} }
            - { name: SANDBOXD_KUBERNETES_ACCEPT_UNENFORCED_POLICIES, value: {{ quote .Values.networkPolicy.acceptUnenforced }} }
