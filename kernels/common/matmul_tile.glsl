// The workgroup of multiply(), unless GROUP is set. A CPU pays for each sum across lanes, and a GPU for each idle one.
#define ROWS 16u
#ifdef GROUP
#define LANES (GROUP / (ROWS / 4u))
#else
#define GROUP (ROWS / 4u * LANES)
#ifdef ASSAY_SOFTWARE
#define LANES 8u
#else
#define LANES 32u
#endif
#endif
#include "portable.glsl"
