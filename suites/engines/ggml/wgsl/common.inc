; ggml's host preprocesses every shader, and gives most of them the largest workgroup, which by WebGPU's default is 256.
[kernel]
preprocess = true
defines = WG_SIZE=256

[params]
* = 0
