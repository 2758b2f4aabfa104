apiVersion: v2
name: sandboxd
description: The sandboxd control plane and its gateways. Sandboxes run as pods in the release's namespace.
version: 1.0.0
appVersion: 1.0.0
kubeVersion: ">=1.34.0-0"
