{{- if .Values.ingress.enabled }}
{{- $hosts := list (printf "*.preview.%s" .Values.domain) (printf "console.%s" .Values.domain) }}
{{- if eq (.Values.settings.PREVIEW_HOST_STYLE | default "" | lower) "flat" }}
{{- $hosts = list (printf "*.%s" .Values.domain) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Release.Name }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - { hosts: {{ toJson $hosts }}, secretName: {{ quote . }} }
  {{- end }}
  rules:
    {{- range ternary (append $hosts "") $hosts .Values.ingress.anyHost }}
    - host: {{ quote . }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: {{ $.Release.Name }}-gateway, port: { name: http } } }
    {{- end }}
{{- end }}
