apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: llc-exporter
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: llc-exporter
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: llc-exporter
    spec:
      hostPID: true  # without it every process is "other"; cgroups are right either way
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: llc-exporter
          image: llc-exporter
          args:
            - --config.file=/etc/llc-exporter/config.yaml
            - --web.listen-address=[$(POD_IP)]:10047
            - --path.sysfs=/host/sys
            - --path.cgroupfs=/host/sys/fs/cgroup
            - --path.resctrl=/host/sys/fs/resctrl
            - --path.podlogs=/host/pods
            - --path.containerlogs=/host/containers
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - name: metrics
              containerPort: 10047
          # Not /-/ready: a node without counters must not stall a rollout.
          livenessProbe:
            httpGet:
              path: /-/healthy
              port: metrics
          readinessProbe:
            httpGet:
              path: /-/healthy
              port: metrics
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 512Mi
          # It starts as root and is nobody, with none of these, before it listens.
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: true  # Kubernetes requires it with SYS_ADMIN
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            capabilities:
              drop: [ALL]
              add: [BPF, PERFMON, SYS_ADMIN, SETUID, SETGID]
          volumeMounts:
            - {name: config, mountPath: /etc/llc-exporter, readOnly: true}
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: pods, mountPath: /host/pods, readOnly: true}
            - {name: containers, mountPath: /host/containers, readOnly: true}
      volumes:
        - {name: config, configMap: {name: llc-exporter}}
        - {name: sys, hostPath: {path: /sys}}
        - {name: pods, hostPath: {path: /var/log/pods}}
        - {name: containers, hostPath: {path: /var/log/containers}}
