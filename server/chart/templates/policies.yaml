{{- $sandbox := include "sandboxd.labels" (list . "sandbox") }}
{{- $gateway := include "sandboxd.labels" (list . "gateway") }}
{{- $control := include "sandboxd.labels" (list . "control") }}
{{- $closed := list }}
{{- range .Values.networkPolicy.closedRanges }}
{{- if not (contains ":" .) }}{{ $closed = append $closed (ternary . (printf "%s/32" .) (contains "/" .)) }}{{ end }}
{{- end }}
# A sandbox is called only at its guest's port, by us, and calls only the gateways' egress port.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-sandboxes
spec:
  podSelector: { matchLabels: {{ $sandbox }} }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: { matchLabels: {{ $control }} }
        - podSelector: { matchLabels: {{ $gateway }} }
      ports: [{ port: 61000 }]
  egress:
    - to:
        - podSelector: { matchLabels: {{ $gateway }} }
      ports: [{ port: 9100 }]
---
# In public mode it also reaches public addresses, and its resolvers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-public
spec:
  podSelector:
    matchLabels: {{ $sandbox }}
    matchExpressions: [{ key: sandboxd.egress, operator: In, values: [public] }]
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except:
              # NON_PUBLIC_IPV4 in server/lib/net.c
              {{- range concat (list "0.0.0.0/8" "10.0.0.0/8" "100.64.0.0/10" "127.0.0.0/8" "168.63.129.16/32" "169.254.0.0/16" "172.16.0.0/12" "192.0.0.0/24" "192.168.0.0/16" "198.18.0.0/15" "224.0.0.0/3") $closed }}
              - {{ . }}
              {{- end }}
        {{- range .Values.sandboxes.privateAllow }}
        - ipBlock: { cidr: "{{ . }}{{ if not (contains "/" .) }}/32{{ end }}" }
        {{- end }}
    - to:
        {{- range required "sandboxes.dns must name a resolver" (.Values.sandboxes.dns | default nil) }}
        - ipBlock: { cidr: {{ . }}/32 }
        {{- end }}
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
---
# Pods that copy or measure a volume have no network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-helpers
spec:
  podSelector: { matchLabels: {{ include "sandboxd.labels" (list . "helper") }} }
  policyTypes: [Ingress, Egress]
---
# The other end of the start-up probe is open, so that only the sandboxes' policies can block its calls.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-probe
spec:
  podSelector: { matchLabels: {{ include "sandboxd.labels" (list . "probe") }} }
  policyTypes: [Ingress, Egress]
  ingress: [{}]
  egress: [{}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-gateway
spec:
  podSelector: { matchLabels: {{ $gateway }} }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 9091 }]
    - from:
        - podSelector: { matchLabels: {{ $sandbox }} }
      ports: [{ port: 9100 }]
{{- with $closed }}
---
# The gateways connect on sandboxes' behalf. They refuse these ranges themselves; this holds if one is subverted.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-gateway-closed
spec:
  podSelector: { matchLabels: {{ $gateway }} }
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: { cidr: 0.0.0.0/0, except: {{ toJson . }} }
        - podSelector: { matchLabels: {{ $control }} }
        - podSelector: { matchLabels: {{ $sandbox }} }
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-control
spec:
  podSelector: { matchLabels: {{ $control }} }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 9090 }]
    - from:
        - podSelector: { matchLabels: {{ $gateway }} }
      ports: [{ port: 9092 }]
