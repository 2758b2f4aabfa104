apiVersion: v1
kind: Namespace
metadata:
  name: sandboxd
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
# plugins.mjs provisions both. The first ignores a request for a clone, as simple provisioners do.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local
  annotations: { storageclass.kubernetes.io/is-default-class: "true" }
provisioner: local.testbed.invalid
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: cloning }
provisioner: cloning.testbed.invalid
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: { name: cloning.testbed.invalid }
spec: {}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: gvisor }
handler: gvisor
