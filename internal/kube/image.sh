#!/usr/bin/env bash
# Builds the senders' image from a static breakertest for Linux, and pulls nothing.
# Usage: image.sh PROGRAM IMAGE ARCH
set -euo pipefail

program=$1 image=$2 arch=$3
docker info >/dev/null 2>&1 || { echo "sender-image: no container engine answers; start Docker" >&2; exit 2; }

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
mkdir -p "$root/usr/bin" "$root/etc/ssl/certs"
install -m 755 "$program" "$root/usr/bin/breakertest"
# An https url needs the public authorities, unless the harness file names its own.
for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem; do
  if [ -f "$bundle" ]; then
    install -m 644 "$bundle" "$root/etc/ssl/certs/ca-certificates.crt"
    break
  fi
done
chmod -R a+rX "$root"

tar -C "$root" -c . | docker import --platform "linux/$arch" --change 'ENV PATH=/usr/bin' --change 'ENTRYPOINT ["breakertest"]' - "$image" >/dev/null
echo "Built $image. Push it where the cluster can pull it, and name it as senders.image."
