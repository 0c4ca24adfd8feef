name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  everything:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - name: Let each run have its own loopback and /dev/shm
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ALL_TESTS=1 bash .ci/run

  elsewhere:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-24.04, python: "3.12"}
          - {os: ubuntu-24.04, python: "3.13"}
          - {os: ubuntu-24.04, python: "3.14"}
          - {os: ubuntu-24.04, python: "3.15"}
          - {os: macos-latest, python: "3.13"}
          - {os: windows-latest, python: "3.13"}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install -e ".[test]"
      - name: Let each run have its own loopback and /dev/shm
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # Without CI=true, a test that needs one of the tools of .ci/run skips.
      - run: CI=false python -m pytest -n auto
        shell: bash
