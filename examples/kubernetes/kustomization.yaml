apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onrecord
resources:
  - hub.yaml
  - nodes.yaml
images:
  - name: onrecord
    newName: registry.example/onrecord
