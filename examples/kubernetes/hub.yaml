# A hub, with its ledger on a volume. docs/clusters.md has the steps.
apiVersion: v1
kind: Service
metadata:
  name: onrecord-hub
spec:
  selector:
    app.kubernetes.io/name: onrecord-hub
  ports:
    - name: hub
      port: 8080
    - name: metrics
      port: 9464
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: onrecord-hub
spec:
  serviceName: onrecord-hub
  replicas: 1 # a ledger has one sealer
  selector:
    matchLabels:
      app.kubernetes.io/name: onrecord-hub
  template:
    metadata:
      labels:
        app.kubernetes.io/name: onrecord-hub
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set ONRECORD_HUB_* variables
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch # or each start would open the ledger's key to the group
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hub
          image: onrecord # from `onrecord container --build`; kustomization.yaml names your registry
          command: [onrecord, serve, --host, 0.0.0.0, --port, "8080", --metrics-port, "9464"]
          workingDir: /data
          env:
            - name: HOME
              value: /data
            - name: ONRECORD_PROJECT
              value: /data/ledger
          ports:
            - name: hub
              containerPort: 8080
            - name: metrics
              containerPort: 9464
          # A hub with a full disk can still be read, and a restart would free nothing. So these ask only whether
          # it listens; alert on onrecord_healthy.
          startupProbe:
            tcpSocket:
              port: metrics
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            tcpSocket:
              port: metrics
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
          volumeMounts:
            - name: data
              mountPath: /data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
