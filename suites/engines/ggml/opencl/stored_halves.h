// For kernels that only load and store halves, which a driver without cl_khr_fp16 can do under the type's name in C.
#ifndef cl_khr_fp16
#define half _Float16
#endif
