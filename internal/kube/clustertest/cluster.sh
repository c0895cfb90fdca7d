#!/usr/bin/env bash
# Runs a command beside a one-node Kubernetes cluster. Both have network, mount and process namespaces
# of their own, so nothing can be dialled from there, and nothing is left when the command ends.
# The command gets KUBECONFIG for the user "tester", who has no rights yet, and ADMIN_KUBECONFIG.
# Usage: cluster.sh PAUSE_PROGRAM IMAGE COMMAND...
set -euo pipefail

fail() { echo "cluster: $1" >&2; exit 2; }

plugins=${CNI_PATH:-/usr/lib/cni}

if [ $$ != 1 ]; then
  [ "$(id -u)" = 0 ] || fail "this needs root, on Linux"
  for program in etcd kube-apiserver kube-controller-manager kube-scheduler kubelet kubectl containerd ctr runc docker ip openssl nginx; do
    command -v $program >/dev/null || fail "$program is not on PATH; docs/kubernetes.md says where to get it"
  done
  [ -x "$plugins/ptp" ] || fail "the CNI plug-ins are not in $plugins; install containernetworking-plugins, or set CNI_PATH"
  CLUSTER=$(mktemp -d)
  export CLUSTER
  trap 'rm -rf "$CLUSTER"' EXIT
  tar -C "$(dirname "$1")" -c "$(basename "$1")" | docker import --change "ENTRYPOINT [\"/$(basename "$1")\"]" - localhost/breakertest-pause >/dev/null
  docker save -o "$CLUSTER/images.tar" localhost/breakertest-pause "$2"
  docker rmi localhost/breakertest-pause >/dev/null
  unshare --net --mount --pid --fork --kill-child --mount-proc "$0" "${@:3}"
  exit
fi

node=10.250.0.1
ip link set lo up
ip link add node type veth peer name spare
ip address add $node/32 dev node
ip link set node up
for folder in /run /var/log /var/lib; do mount -t tmpfs tmpfs $folder; done
mount --make-rshared /
# The kubelet would otherwise change these for the whole machine.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  echo "${setting#*=}" >"/run/${setting##*/}"
  mount --bind "/run/${setting##*/}" "/proc/sys/${setting%=*}"
done

start() { "$@" >"/var/log/$1.log" 2>&1 & }
await() {
  for _ in $(seq 240); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.5
  done
  tail -n 8 /var/log/*.log >&2
  fail "this did not succeed in 2 minutes: $*"
}

mkdir -p /run/cni
echo '{"cniVersion": "0.3.1", "name": "pods", "type": "ptp", "ipam": {"type": "host-local", "subnet": "10.252.0.0/24", "routes": [{"dst": "'$node'/32"}]}}' >/run/cni/pods.conf
cat >/run/containerd.toml <<END
version = 2
[plugins."io.containerd.internal.v1.opt"]
  path = "/run/opt"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/breakertest-pause:latest"
  restrict_oom_score_adj = true
  cni.bin_dir = "$plugins"
  cni.conf_dir = "/run/cni"
END
start containerd --config /run/containerd.toml
start etcd --data-dir /var/lib/etcd

openssl genrsa -out /run/accounts.key 2048 2>/dev/null
for user in admin tester; do
  token=$(openssl rand -hex 16)
  echo "$token,$user,$user,$([ $user = admin ] && echo system:masters || echo testers)" >>/run/tokens.csv
  cat >/run/$user.kubeconfig <<END
apiVersion: v1
kind: Config
clusters: [{name: local, cluster: {server: "https://127.0.0.1:6443", certificate-authority: /run/certs/apiserver.crt}}]
users: [{name: $user, user: {token: "$token"}}]
contexts: [{name: local, context: {cluster: local, user: $user}}]
current-context: local
END
done
export KUBECONFIG=/run/admin.kubeconfig KUBECACHEDIR=/run/kubectl
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir /run/certs --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
  --token-auth-file /run/tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.251.0.0/24 --kubelet-preferred-address-types InternalIP \
  --service-account-key-file /run/accounts.key --service-account-signing-key-file /run/accounts.key --service-account-issuer https://127.0.0.1:6443
await ctr version
ctr --namespace k8s.io images import "$CLUSTER/images.tar" >/dev/null
await kubectl get --raw /readyz

start kube-controller-manager --kubeconfig $KUBECONFIG --leader-elect=false --secure-port 0 --flex-volume-plugin-dir /run/volumes \
  --controllers job,ttl-after-finished,garbagecollector,serviceaccount,nodelifecycle,podgc
start kube-scheduler --kubeconfig $KUBECONFIG --leader-elect=false --secure-port 0
cat >/run/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
evictionHard: {}
imageGCHighThresholdPercent: 100
volumePluginDir: /run/volumes
END
start kubelet --kubeconfig $KUBECONFIG --config /run/kubelet.yaml --node-ip $node --hostname-override node
await kubectl wait --for condition=Ready node/node --timeout 0

ADMIN_KUBECONFIG=$KUBECONFIG KUBECONFIG=/run/tester.kubeconfig "$@"
