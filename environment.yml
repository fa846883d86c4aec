# Everything that building, testing and linting need. `./dev` creates it in .conda/.
name: onnxhone
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake>=3.28
  - ninja
  - ccache
  # Libraries
  - libonnx=1.22
  - libprotobuf
  - eigen=5
  - xtensor=0.27
  - cli11
  - nlohmann_json
  - libzip
  - re2
  - indicators
  # The Python module and the packages
  - nanobind
  - scikit-build-core>=1
  - patchelf>=0.19
  # Tests and benchmarks
  - doctest
  - benchmark
  - python=3.11
  - onnx=1.22
  - numpy
  - pytest
  - pip
  # Linters
  # Holds the compiler headers that clang-tidy needs
  - clang=22
  - clang-tools=22
  - ruff=0.16
  - mypy=2
  # The peer that tests and benchmarks compare with. The program never links or calls it.
  - pip:
      - onnxruntime>=1.26
