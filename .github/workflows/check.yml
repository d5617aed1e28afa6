name: check
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, backend: vulkan }
          - { os: macos-latest, backend: metal }
          - { os: windows-latest, backend: dx12 } # With no GPU, this is WARP.
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      WGPU_BACKEND: ${{ matrix.backend }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo xtask demo
      - run: cargo run --package wycl-cli -- check
