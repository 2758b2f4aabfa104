{{- $link := printf "%s-link" .Release.Name }}
{{- $kept := dig "data" "SANDBOXD_LINK_TOKEN" "" (lookup "v1" "Secret" .Release.Namespace $link) | b64dec }}
{{- $derived := dict "PREVIEW_DOMAIN" .Values.domain "PREVIEW_URL_SCHEME" (ternary "" "https" (empty .Values.ingress.tlsSecret)) }}
{{- if not (or .Values.settings.SANDBOXD_API_TOKENS .Values.settingsSecret) }}
{{- fail "settings.SANDBOXD_API_TOKENS must give the operator a token, as default=<token>" }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $link }}
data:
  SANDBOXD_LINK_TOKEN: {{ .Values.gateway.linkToken | default $kept | default (randAlphaNum 48) | b64enc }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-settings
data:
  {{- range $name, $value := mergeOverwrite $derived .Values.settings }}
  {{ $name }}: {{ ternary (toString $value) (toJson $value) (kindIs "string" $value) | b64enc | quote }}
  {{- end }}
