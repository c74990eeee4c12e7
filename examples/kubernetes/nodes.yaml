# One job for each waiting record, started by KEDA from the hub's metrics. All use the node account `cluster`.
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: onrecord-node
spec:
  pollingInterval: 10
  maxReplicaCount: 20
  scalingStrategy:
    strategy: accurate # the depth leaves out records that a job has claimed
  triggers:
    - type: metrics-api
      metadata:
        url: http://onrecord-hub.onrecord.svc:9464/metrics
        format: prometheus
        valueLocation: onrecord_node_queue_depth{node="cluster"}
        targetValue: "1"
  jobTargetRef:
    backoffLimit: 0
    template:
      spec:
        restartPolicy: Never
        terminationGracePeriodSeconds: 120 # to check in the work so far
        automountServiceAccountToken: false
        enableServiceLinks: false
        # bubblewrap makes namespaces and mounts a /proc of its own. A user namespace for the pod allows that with
        # no privilege on the machine.
        hostUsers: false
        containers:
          - name: node
            image: onrecord
            command: [onrecord, node, "http://cluster@onrecord-hub:8080", --once, --folder, /work/node]
            workingDir: /work
            env:
              - name: HOME
                value: /work
            envFrom:
              - secretRef:
                  name: onrecord-node # ONRECORD_PASSWORD, and the model's key
            securityContext:
              runAsUser: 1000
              runAsGroup: 1000
              procMount: Unmasked
              seccompProfile:
                type: Unconfined # each box sets a filter of its own
              appArmorProfile:
                type: Unconfined
            resources:
              requests:
                cpu: "1"
                memory: 2Gi
            volumeMounts:
              - name: work
                mountPath: /work
        volumes:
          - name: work
            emptyDir: {}
