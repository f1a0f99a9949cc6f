# Made by deploy/kubernetes/render from deploy/helm/llc-exporter/templates/daemonset.yaml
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
      hostPID: true  # Without it, every process is "other". Cgroups are right either way.
      serviceAccountName: "llc-exporter"
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - fargate
              - key: type
                operator: NotIn
                values:
                - virtual-kubelet
              - key: kubernetes.io/arch
                operator: In
                values:
                - amd64
                - arm64
      tolerations:
        - operator: Exists
      containers:
        - name: llc-exporter
          image: "llc-exporter:0.3.0"
          args:
            - --config.file=/etc/llc-exporter/config.yaml
            - --web.listen-address=:10047
            - --path.sysfs=/host/sys
            - --path.cgroupfs=/host/sys/fs/cgroup
            - --path.resctrl=/host/sys/fs/resctrl
            - --path.podlogs=/host/pods
            - --path.containerlogs=/host/containers
            - --path.state=/var/lib/llc-exporter
          ports:
            - name: metrics
              containerPort: 10047
          # Neither probe asks whether it measures, so a node without counters does not stall a rollout.
          livenessProbe:
            timeoutSeconds: 5
            httpGet:
              path: /-/healthy
              port: metrics
              scheme: HTTP
          readinessProbe:
            timeoutSeconds: 5
            httpGet:
              path: /-/healthy
              port: metrics
              scheme: HTTP
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 10m
              memory: 32Mi
          # It starts as root. Before it listens, it becomes nobody and drops these capabilities.
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: true  # Kubernetes requires it with SYS_ADMIN.
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            seLinuxOptions:
              type: spc_t  # The usual container_t may not use BPF, or list the host's logs.
            capabilities:
              drop: [ALL]
              # Linux 5.10 counts BPF maps as locked memory, and SYS_RESOURCE lifts that limit.
              # With CHOWN, it gives the state folder to nobody.
              add: [BPF, PERFMON, SYS_ADMIN, SYS_RESOURCE, SETUID, SETGID, CHOWN]
          # readOnly does not reach the file systems that are mounted below a path. So /sys is mounted
          # in parts, which leaves out debugfs, tracefs, securityfs and the firmware's variables.
          volumeMounts:
            - {name: config, mountPath: /etc/llc-exporter, readOnly: true}
            - {name: sys-bus, mountPath: /host/sys/bus, readOnly: true}
            - {name: sys-devices, mountPath: /host/sys/devices, readOnly: true}
            - {name: cgroups, mountPath: /host/sys/fs/cgroup, readOnly: true}
            - {name: pods, mountPath: /host/pods, readOnly: true}
            - {name: containers, mountPath: /host/containers, readOnly: true}
            - {name: state, mountPath: /var/lib/llc-exporter}
      volumes:
        - {name: config, configMap: {name: llc-exporter}}
        - {name: sys-bus, hostPath: {path: /sys/bus}}
        - {name: sys-devices, hostPath: {path: /sys/devices}}
        - {name: cgroups, hostPath: {path: /sys/fs/cgroup}}
        - {name: pods, hostPath: {path: /var/log/pods}}
        - {name: containers, hostPath: {path: /var/log/containers}}
        - {name: state, hostPath: {path: "/var/lib/llc-exporter", type: DirectoryOrCreate}}
