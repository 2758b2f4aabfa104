{{/* Takes (list $ "component"). */}}
{{- define "sandboxd.labels" -}}
{ app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}, app.kubernetes.io/component: {{ last . }} }
{{- end }}

{{/* The variable in which the kubelet gives pods a Service's address. Takes (list $ "component"). */}}
{{- define "sandboxd.serviceAddress" -}}
$({{ printf "%s-%s" (first .).Release.Name (last .) | upper | replace "-" "_" }}_SERVICE_HOST)
{{- end }}

{{- define "sandboxd.serverImage" -}}
{{ required "images.server must name the image built from server/Dockerfile" .Values.images.server | quote }}
{{- end }}

{{- define "sandboxd.podSecurity" -}}
runAsNonRoot: true
runAsUser: 1000
runAsGroup: 1000
fsGroup: 1000
fsGroupChangePolicy: OnRootMismatch
seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "sandboxd.containerSecurity" -}}
{ allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
{{- end }}

{{- define "sandboxd.clones" -}}
{{- $clones := toString .Values.sandboxes.clones }}
{{- if eq $clones "auto" }}
  {{- $clones = "false" }}
  {{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
    {{- $isDefault := eq (dig "annotations" "storageclass.kubernetes.io/is-default-class" "" .metadata) "true" }}
    {{- $isOurs := ternary $isDefault (eq .metadata.name $.Values.sandboxes.storageClass) (empty $.Values.sandboxes.storageClass) }}
    {{- $provisioner := .provisioner }}
    {{- range (lookup "storage.k8s.io/v1" "CSIDriver" "" "").items }}
      {{- if and $isOurs (eq .metadata.name $provisioner) }}{{ $clones = "true" }}{{ end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $clones }}
{{- end }}
