#!/usr/bin/env bash
# Runs the rivals and then wycl-bench on one NVIDIA card. Needs nvcc, and PyTorch for the axes.
#
# Usage: benches/run.sh SUITE... [--seed N]
#   CCCL_INCLUDE  the headers of CUB 3.5 or later, as in the PyPI package nvidia-cuda-cccl
#   WYCL_BENCH    a built wycl-bench, where there is no cargo
#   MORE_RIVALS   a file of other rivals' lines from this machine
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cat "${MORE_RIVALS:-/dev/null}" >"$work/rivals.tsv"
if [[ $* =~ calls|whole|axes|users|exact|segments|scans|sorts|one-pass|tops|keyed|histograms|host ]]; then
    nvcc -O3 -std=c++17 -arch=native ${CCCL_INCLUDE:+-I"$CCCL_INCLUDE"} rivals/cub.cu -o "$work/cub"
    "$work/cub" "$@" >>"$work/rivals.tsv"
fi
if [[ $* =~ calls|axes|lengths|scans|sorts|tops|medians|keyed ]]; then
    python3 rivals/pytorch.py "$@" >>"$work/rivals.tsv"
fi
if [[ $* =~ kernels ]]; then
    nvcc -O3 -std=c++17 -arch=native rivals/kernels.cu -o "$work/kernels"
    "$work/kernels" >>"$work/rivals.tsv"
fi
if [[ $* =~ indices ]]; then
    python3 rivals/pytorch_indices.py >>"$work/rivals.tsv"
fi
if [[ $* =~ jobs ]]; then
    python3 rivals/pytorch_jobs.py >>"$work/rivals.tsv"
fi
if [[ $* =~ windows ]]; then
    python3 rivals/pytorch_windows.py >>"$work/rivals.tsv"
fi
bench=${WYCL_BENCH:-cargo run --release -p wycl-bench --}
if [[ $* =~ everyday|sweep|rows ]]; then
    compiled=$([[ $* =~ rows && ! $* =~ sweep ]] && echo --compiled || true)
    $bench --list "$@" | python3 rivals/pytorch_sweep.py $compiled >>"$work/rivals.tsv"
fi
$bench --rivals "$work/rivals.tsv" "$@"
