name: lifetime-check
description: Finds leaks, wrong reference counts and uses of freed memory in native extensions.

inputs:
  targets:
    description: Targets, separated by blanks. Without any, those of lifetime-check.toml.
    default: ""
  pytest:
    description: Arguments for `pytest --lifetimes`, such as a folder. It then runs in place of `run`.
    default: ""
  python:
    description: The interpreter that has the targets, or the tests.
    default: ""
  baseline:
    description: The file of accepted findings.
    default: ""
  options:
    description: More options for `lifetime-check run`, separated by blanks.
    default: ""
  reports:
    description: The folder for the JSON, JUnit, SARIF, Markdown and HTML reports.
    default: lifetime-check-reports
  working-directory:
    description: The folder to run in. The config, and all other paths, are looked for there.
    default: "."
  wheel:
    description: A wheel of lifetime-check, to use in place of a build.
    default: ""

outputs:
  status:
    description: The exit status of `lifetime-check run`, or of pytest.
    value: ${{ steps.check.outputs.status }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      # Inputs go through the environment, so that the shell never reads them as code.
      env:
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_PYTEST: ${{ inputs.pytest }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_REPORTS: ${{ inputs.reports }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_WHEEL: ${{ inputs.wheel }}
      run: '"$GITHUB_ACTION_PATH/run"'
