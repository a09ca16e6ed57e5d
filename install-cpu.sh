#!/usr/bin/env bash
# Install witcap without CUDA's libraries, into the given folder or .cpu. It needs micromamba, or
# $CONDA_EXE naming conda or mamba. Further arguments are more packages from PyPI.
set -euo pipefail
checkout=$(cd "$(dirname "$0")" && pwd)
folder=${1:-.cpu}
[[ $folder == /* ]] || folder=$PWD/$folder
if [[ -e $folder && ! -d $folder/conda-meta ]]; then
    echo "Error: $folder: it exists, and isn't a conda environment; give a new folder" >&2
    exit 2
fi
# MKL would add 0.6 GB, and witcap's large products go through ONNX Runtime.
[[ -d $folder ]] || "${CONDA_EXE:-micromamba}" create --yes --quiet --prefix "$folder" \
    --override-channels --channel conda-forge \
    python=3.11 'pytorch>=2.13=cpu_generic*' nomkl 'torchvision=*=cpu*' uv
# conda-forge's FAISS is older than witcap's indexes need, so that comes from its makers' wheel.
"$folder/bin/uv" pip install --quiet --no-cache --compile-bytecode --python "$folder/bin/python" \
    --excludes <(printf '%s\n' torch torchvision faiss-gpu) \
    --reinstall-package witcap "$checkout" 'faiss-cpu>=1.15' "${@:2}"
echo "Run $folder/bin/witcap"
