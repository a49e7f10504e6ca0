#!/bin/sh
# peers.sh SHARED DIR: installs the peer tools in DIR, and converts the embedding model that they need. Needs micromamba.
set -eu
shared=$1 dir=$2
[ ! -f "$dir/ready" ] || exit 0
mkdir -p "$dir"
[ -x "$dir/python/bin/python" ] || micromamba create -q -y -p "$dir/python" -c conda-forge python=3.12 pytorch-cpu transformers sentencepiece
PYTHON="$dir/python/bin/python" sh "$shared/peers/install.sh" "$dir"
for deb in llama.cpp-tools python3-gguf; do dpkg-deb -x "$shared/runtime/debs/$deb.deb" "$dir/converter"; done
model=$("$dir/python/bin/python" -c 'import huggingface_hub as hub
print(hub.snapshot_download("sentence-transformers/all-MiniLM-L6-v2", allow_patterns=["*.json", "vocab.txt", "model.safetensors"]))')
PYTHONPATH="$dir/converter/usr/share/llama.cpp/llama.cpp-tools:$dir/converter/usr/lib/python3/dist-packages" \
	"$dir/python/bin/python" "$dir/converter/usr/share/doc/llama.cpp-tools/scripts/convert_hf_to_gguf.py" "$model" --outfile "$dir/embed-f16.gguf"
touch "$dir/ready"
