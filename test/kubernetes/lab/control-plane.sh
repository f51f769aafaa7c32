# shellcheck shell=bash
# etcd, the API server, the controllers and the scheduler.

write_credentials() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$LAB/pki/tokens.csv"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=lab \
    -addext "subjectAltName=IP:127.0.0.1,IP:$NODE_IP" -keyout "$LAB/pki/key" -out "$LAB/pki/crt" 2>/dev/null
  cat >"$KUBECONFIG" <<END
apiVersion: v1
kind: Config
current-context: lab
clusters: [{name: lab, cluster: {server: "https://127.0.0.1:6443", certificate-authority: "$LAB/pki/crt"}}]
users: [{name: lab, user: {token: "$token"}}]
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
END
}

start_control_plane() {
  local clients=http://127.0.0.1:2379 peers=http://127.0.0.1:2380
  write_credentials
  daemon etcd --data-dir /run/etcd --listen-client-urls $clients --advertise-client-urls $clients \
    --listen-peer-urls $peers --initial-advertise-peer-urls $peers --initial-cluster default=$peers
  await etcd curl -sf $clients/health

  daemon kube-apiserver --etcd-servers=$clients --bind-address=127.0.0.1 --advertise-address="$NODE_IP" \
    --service-cluster-ip-range=10.96.0.0/24 --token-auth-file="$LAB/pki/tokens.csv" \
    --tls-cert-file="$LAB/pki/crt" --tls-private-key-file="$LAB/pki/key" --service-account-issuer=lab \
    --service-account-key-file="$LAB/pki/crt" --service-account-signing-key-file="$LAB/pki/key" \
    --disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection \
    --feature-gates=ImageVolume=true --kubelet-preferred-address-types=InternalIP
  await kube-apiserver kubectl get --raw /readyz

  local options=(--kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0)
  daemon kube-controller-manager "${options[@]}" \
    --controllers=job,deployment,replicaset,statefulset,persistentvolume-binder,garbagecollector
  # It can miss that a claim has been bound (kubernetes/kubernetes#93552), and would look again only after 5 minutes.
  daemon kube-scheduler "${options[@]}" --pod-max-in-unschedulable-pods-duration=1s
}
