# tools/build-conda-package builds this with rattler-build.
package:
  name: lifetime-check
  version: 0.1.0

source:
  path: ../..

build:
  script: python -m pip install . --no-deps --no-build-isolation

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
  host:
    - python
    - pip
    - scikit-build-core
    - benchmark
    - cli11 2.*
    - dlpack 1.3.*
    - elfutils
    - fmt
    - nlohmann_json 3.*
    - tomlplusplus 3.*
    - valgrind
  run:
    - python
  # They are used through their headers, or go along in the package.
  ignore_run_exports:
    from_package: [benchmark, elfutils, fmt, tomlplusplus]

tests:
  - script:
      - lifetime-check run reference
      - lifetime-check run numpy --filter '*/vector'
      - lifetime-check bench --benchmark_min_time=0.001
      - pytest --help | grep -e --lifetimes
    requirements:
      run: [numpy, pytest]

about:
  summary: Checks that a library releases every shared tensor exactly once
