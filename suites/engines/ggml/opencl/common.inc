; ggml's host builds for the device's version of OpenCL C. Its options for fast maths are left out: the kernels are judged
; as they are written. Where it picks sizes by the vendor, these are Intel's, whose extensions PoCL has.
[kernel]
prelude = half.h
options = -cl-std=CL3.0
