name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # Without conda, so that it also tries the build from Ubuntu's packages.
  action:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo rm -f /usr/bin/conda
      - uses: ./ci/action
        with:
          targets: reference
          options: --strict
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: lifetime-check-reports
          path: lifetime-check-reports
