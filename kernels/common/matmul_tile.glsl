// The workgroup of matmul.glsl. A CPU pays for each sum across lanes, and a GPU for each idle one.
#ifdef ASSAY_SOFTWARE
#define LANES 8u
#else
#define LANES 32u
#endif
#define ROWS 16u
#define GROUP (ROWS / 4u * LANES)
#include "portable.glsl"
