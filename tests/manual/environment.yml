# What a reader of the manual has installed, besides the wheel. `./dev manual` creates it in .conda-manual/.
name: onnxhone-manual
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu
  - pytest
  - pip
  - pip:
      - onnx
      - onnxruntime>=1.26
      - onnxscript
