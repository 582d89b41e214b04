/* One thin table over every GPU API. Arguments are validated here, once; a back end (backend.h) trusts them.
 * A device and all made from it belong to one thread. Every call but dev_list_start() returns when its work is
 * done. */
#pragma once

#include "device/figures.h"
#include "device/interface.h"

enum { DEV_MAX_DEVICES = 32 };

typedef enum { DEV_VULKAN, DEV_OPENCL, DEV_GLES, DEV_WEBGPU, DEV_CUDA, DEV_API_COUNT } dev_api;
extern const char *const dev_api_names[]; /* "vulkan", "opencl", "gles", "webgpu", "cuda", NULL */

typedef enum { DEV_SOFTWARE, DEV_INTEGRATED, DEV_DISCRETE } dev_kind;
extern const char *const dev_kind_names[];

/* By bit of dev_feature, as a manifest's `requires` spells it. */
extern const char *const dev_feature_names[];

/* What no API of shaders promises, and a probe can show of a device. */
typedef enum {
    DEV_F16_SUBNORMALS = 1 << 0,   /* unpackHalf2x16() keeps them */
    DEV_F16_PRODUCTS = 1 << 1,     /* so does a product in f16 */
    DEV_ROUND_TO_NEAREST = 1 << 2, /* of f32 sums */
    DEV_NO_DISTRIBUTION = 1 << 3,  /* (a - b) * c does not become a * c - b * c */
    DEV_ALL_HABITS = (1 << 4) - 1,
} dev_habit;
extern const char *const dev_habit_names[]; /* by bit */

typedef struct {
    uint64_t memory_bytes, buffer_bytes, binding_bytes;
    uint32_t offset_alignment; /* of a bound span, in bytes: a power of two, at least 16 */
    uint32_t bindings;         /* storage buffers in one program */
    uint32_t groups[3], local[3], local_total, shared_bytes;
    uint32_t push_bytes;          /* of push constants */
    uint32_t workgroup_subgroups; /* in a workgroup whose size of subgroup is asked for; 0: any number */
    uint32_t subgroup_size, subgroup_min,
        subgroup_max;         /* 0 without DEV_SUBGROUPS, and on WebGPU, which does not tell */
    uint32_t matrix[3];       /* M, N and K of cooperative matrices, square ones if it has any; 0 without them */
    uint32_t matrix_size;     /* the side of those if they are square: 16 if offered, else 8; otherwise 0 */
    uint32_t loop_iterations; /* after this many in one invocation, loops silently stop (llvmpipe); 0: never */
    uint32_t spirv_version;   /* the newest that it takes, as in a module's header; 0: none */
} dev_limits;

/* Plain data, so that it can be sent from the process that loaded the driver. */
typedef struct {
    dev_api api;
    unsigned index; /* among its API's devices */
    char id[24];    /* "vulkan:0" */
    char name[256], driver[128], driver_version[256];
    dev_kind kind;
    bool compiles_only; /* it stands for a GPU that is not there, and runs nothing */
    bool validated;     /* by a layer, which takes any write and read with no barrier between them for a race */
    uint32_t features;
    dev_limits limits;
    bool embedded;            /* it has OpenCL's embedded profile */
    uint32_t withheld_habits; /* on which no kernel may rely, whatever a probe shows */
    char restriction[768];    /* the --limits that made it smaller than it is, or empty */
} dev_info;

/* Stores up to `capacity` of an API's devices and returns their count. With none, sets ERROR_NO_DEVICE to what is
 * missing: the back end, the loader or a driver. */
size_t dev_enumerate(dev_api api, dev_info *infos, size_t capacity, GError **error);

/* Fails with ERROR_UNSUPPORTED, and names what is missing, unless the device has these features. */
bool dev_check_features(const dev_info *info, uint32_t features, GError **error);

/* The same for code of one kind: wgpu translates only a part of SPIR-V's subgroup operations. */
bool dev_check_features_in(const dev_info *info, dev_code code, uint32_t features, GError **error);

typedef struct dev_device dev_device;
typedef struct dev_buffer dev_buffer;
typedef struct dev_pipeline dev_pipeline;
typedef struct dev_list dev_list;

dev_device *dev_open(const dev_info *info, GError **error);
void dev_close(dev_device *device); /* after all that was made from it is freed */
const dev_info *dev_describe(const dev_device *device);

/* Bytes now held in buffers. */
uint64_t dev_allocated(const dev_device *device);

typedef enum {
    DEV_MEMORY_LOCAL,  /* the device's own; reads and writes may be staged */
    DEV_MEMORY_HOST,   /* cheap to read and write, for the small ends of a list's copies; never bound */
    DEV_MEMORY_UPLOAD, /* the device's own, which the host writes directly where it can: for small inputs of each run */
} dev_memory;

/* Fails with ERROR_UNSUPPORTED unless one buffer of the device may be so large. */
bool dev_check_buffer(const dev_info *info, uint64_t bytes, GError **error);

/* Contents start undefined. A size past the limits, or a lack of memory, is ERROR_UNSUPPORTED. */
dev_buffer *dev_buffer_new(dev_device *device, uint64_t bytes, dev_memory memory, GError **error);

/* Local memory that starts with these bytes, a multiple of 4. */
dev_buffer *dev_buffer_new_from(dev_device *device, const void *contents, uint64_t bytes, GError **error);
void dev_buffer_free(dev_buffer *buffer);

/* Offset and size are multiples of 4. A bound span's offset is a multiple of `offset_alignment`. */
typedef struct {
    dev_buffer *buffer;
    uint64_t offset, bytes;
} dev_span;

bool dev_write(dev_span to, const void *from, GError **error);
bool dev_read(dev_span from, void *to, GError **error);

/* Reads from[i] into to[i], all on one device, which it may then wait for only once. */
bool dev_read_all(const dev_span *from, void *const *to, size_t count, GError **error);

/* Vulkan: SPIR-V. OpenCL: OpenCL C. ES: GLSL ES and SPIR-V. WebGPU: WGSL and SPIR-V. CUDA: CUDA C++ and PTX. */
bool dev_takes(dev_api api, dev_code code);

/* A source that the driver's compiler rejects, or whose arguments disagree with `slots` and `params`, is
 * ERROR_INPUT with the compiler's message. SPIR-V that this API cannot express is ERROR_UNSUPPORTED. */
dev_pipeline *dev_pipeline_new(dev_device *device, const dev_program *program, GError **error);
void dev_pipeline_free(dev_pipeline *pipeline);

/* The same in two steps, for a caller that chooses `slots` by what the program declares, and which may add to the
 * interface what only the source tells. That of WGSL is left to the caller, since wgpu tells nothing. */
dev_pipeline *dev_pipeline_compile(dev_device *device, const dev_program *program, GError **error);
dev_interface *dev_pipeline_interface(dev_pipeline *pipeline);
bool dev_pipeline_finish(dev_pipeline *pipeline, const dev_program *program, GError **error);

/* The second gives what the driver tells of a pipeline, which may be nothing. It must have been made after the first.
 */
void dev_keep_figures(dev_device *device);
bool dev_pipeline_figures(const dev_pipeline *pipeline, dev_figures *figures, GError **error);

/* Fails with ERROR_UNSUPPORTED unless the device has workgroups of this size, where 0 is any, with so much memory. */
bool dev_check_workgroup(const dev_info *info, const uint32_t local[3], uint64_t shared_bytes, GError **error);

typedef enum { DEV_DISPATCH, DEV_COPY, DEV_CLEAR } dev_action;

typedef struct {
    dev_action action;
    bool independent; /* may overlap the commands since the last one that waited; else it waits for all before it */
    dev_pipeline *pipeline;
    dev_span spans[DEV_MAX_BINDINGS]; /* a dispatch: by slot. A copy: from [0] to [1]. A clear: zeroes [0] */
    _Alignas(8) uint8_t params[DEV_PARAMS_BYTES]; /* as the program's `params` lay them out */
    uint32_t groups[3];                           /* all three count: with a 0 among them, nothing runs */
} dev_command;

/* Records the commands for any number of runs. Their buffers and pipelines must outlive the list. With
 * `time_each`, every command gets a timestamp of its own, which costs time. */
dev_list *dev_list_new(dev_device *device, const dev_command *commands, size_t count, bool time_each, GError **error);
void dev_list_free(dev_list *list);

/* Replaces one command. If only params that lie in a buffer differ, nothing is recorded again. */
bool dev_list_update(dev_list *list, size_t index, const dev_command *command, GError **error);

/* Runs the list and waits. `seconds`, unless NULL, gets the time by the device's clock from the start of the first
 * command to the end of the last, which needs DEV_TIMESTAMPS. A lost device is ERROR_DEVICE. */
bool dev_list_run(dev_list *list, double *seconds, GError **error);

/* An untimed run in two steps, so that the host can work meanwhile where the API allows. A start that succeeds must
 * be followed by the wait. Between them the list may be updated, for its next run, but not its buffers. */
bool dev_list_start(dev_list *list, GError **error);
bool dev_list_wait(dev_list *list, GError **error);

/* After a timed run of a list made with `time_each`: when each command ended, in seconds from the start. */
const double *dev_list_times(const dev_list *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(dev_device, dev_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dev_buffer, dev_buffer_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dev_pipeline, dev_pipeline_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dev_list, dev_list_free)
