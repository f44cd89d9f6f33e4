name: lifetime-check
description: Checks that a library releases every shared tensor exactly once.

inputs:
  targets:
    description: Targets, separated by blanks. Without any, those of lifetime-check.toml.
    default: ""
  python:
    description: The interpreter that has the targets.
    default: ""
  baseline:
    description: The file of accepted findings.
    default: ""
  options:
    description: More options for `lifetime-check run`, separated by blanks.
    default: ""
  reports:
    description: The folder for the JSON, JUnit, Markdown and HTML reports.
    default: lifetime-check-reports

outputs:
  status:
    description: The exit status of `lifetime-check run`.
    value: ${{ steps.check.outputs.status }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      # Inputs go through the environment, so that the shell never reads them as code.
      env:
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_REPORTS: ${{ inputs.reports }}
      run: '"$GITHUB_ACTION_PATH/run"'
