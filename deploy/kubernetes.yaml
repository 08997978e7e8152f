# Before you apply it: set the image, the sources and the secrets, and make the TLS secret tufa-tls.
apiVersion: v1
kind: Secret
metadata:
  name: tufa
stringData:
  shop.password: REPLACE
  crm.password: REPLACE
  ops.verifier: REPLACE # With what `tufa password` prints. Tufa does not start until then.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tufa
data:
  tufa.toml: |
    [server]
    grpc = "0.0.0.0:50051"
    postgres = "0.0.0.0:5433"
    http = "0.0.0.0:9464"
    memory_limit = "768MB"
    spill_limit = "8GB"
    shutdown_timeout = "30s"

    [server.tls]
    certificate = "tls.crt"
    key = "tls.key"

    [log]
    format = "json"
    slow_query = "10s"

    [users.ops]
    password_file = "ops.verifier"
    admin = true

    # Each replica has max_connections to each source.
    [sources.shop]
    url = "mysql://reader@db1:3306/shop"
    password_file = "shop.password"

    [sources.crm]
    url = "postgresql://reader@db2/crm"
    password_file = "crm.password"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tufa
spec:
  replicas: 2
  selector:
    matchLabels: {app: tufa}
  template:
    metadata:
      labels: {app: tufa}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45 # More than the pause below and shutdown_timeout together.
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tufa
          image: tufa:0.1.0
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: postgres, containerPort: 5433}
            - {name: http, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /livez, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"] # The service sends new clients here for a moment longer.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi} # Twice memory_limit, and 512 MB.
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/tufa, readOnly: true}
            - {name: spill, mountPath: /tmp}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: tufa}
              - secret: {name: tufa}
              - secret: {name: tufa-tls}
        - name: spill
          emptyDir: {sizeLimit: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: tufa
spec:
  selector: {app: tufa}
  sessionAffinity: ClientIP # A Postgres client cancels over a second connection, which must reach the same replica.
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: postgres, port: 5433, targetPort: postgres}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tufa
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: tufa}
