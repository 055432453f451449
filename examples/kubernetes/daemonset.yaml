apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kubelag
  labels:
    app.kubernetes.io/name: kubelag
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kubelag
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kubelag
    spec:
      serviceAccountName: kubelag
      enableServiceLinks: false
      # Not a nodeSelector, which needs one value: kubeadm sets "", and k3s "true".
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: node-role.kubernetes.io/control-plane
                    operator: Exists
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          operator: Exists
          effect: NoSchedule
      securityContext:
        # Only root may read the logs. As their owner, it needs no capability.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: collector
          image: otelcol-kubelag
          args: [--config=/etc/kubelag/collector.yaml]
          envFrom:
            - configMapRef:
                name: kubelag-settings
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: GOMEMLIMIT
              value: 200MiB
          ports:
            - name: health
              containerPort: 13133
            - name: metrics
              containerPort: 8888
          # No liveness probe: it would kill the collector just when the node stalls.
          readinessProbe:
            httpGet:
              port: health
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: config
              mountPath: /etc/kubelag
              readOnly: true
            - name: pod-logs
              mountPath: /var/log/pods
              readOnly: true
            - name: audit-logs
              mountPath: /var/log/kubernetes/audit
              readOnly: true
            - name: checkpoint
              mountPath: /var/lib/kubelag
      volumes:
        - name: config
          configMap:
            name: kubelag-config
        # All of it, since a static pod's folder is renamed whenever its manifest changes.
        - name: pod-logs
          hostPath:
            path: /var/log/pods
            type: Directory
        - name: audit-logs
          hostPath:
            path: /var/log/kubernetes/audit
            type: DirectoryOrCreate
        # On the host, so that it outlives the pod.
        - name: checkpoint
          hostPath:
            path: /var/lib/kubelag
            type: DirectoryOrCreate
