# One gateway, which runs the image of the Containerfile. It needs the Secrets troupe-tokens and
# troupe-tls: see docs/deploying.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: troupe
data:
  mcp.json: |
    {
      "mcpServers": {
        "memory": {
          "command": "npx",
          "args": ["-y", "@modelcontextprotocol/server-memory"],
          "env": {"MEMORY_FILE_PATH": "/var/lib/troupe/memory.jsonl"},
          "required": true
        }
      },
      "gateway": {"allowedHosts": ["mcp.example.com"]}
    }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: troupe
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: troupe
spec:
  # Sessions and the servers' state are in the process, and the store is one file.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: troupe
  template:
    metadata:
      labels:
        app.kubernetes.io/name: troupe
    spec:
      # Every MCP server could read that token, and would inherit those variables.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Running calls get 10 s, and then the servers are stopped.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: troupe
          image: registry.example.com/troupe:latest
          ports:
            - name: https
              containerPort: 8443
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # Whole folders are mounted, because Kubernetes never updates a file under a subPath.
          volumeMounts:
            - {name: config, mountPath: /etc/troupe/config, readOnly: true}
            - {name: tokens, mountPath: /etc/troupe/tokens, readOnly: true}
            - {name: tls, mountPath: /etc/troupe/tls, readOnly: true}
            - {name: home, mountPath: /var/lib/troupe}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: troupe}
        - name: tokens
          secret: {secretName: troupe-tokens}
        - name: tls
          secret: {secretName: troupe-tls}
        - name: home
          persistentVolumeClaim: {claimName: troupe}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: troupe
spec:
  selector:
    app.kubernetes.io/name: troupe
  ports:
    - name: https
      port: 443
      targetPort: https
