/* A kernel is data: sources and a manifest. The built-in ones are embedded manifests with no privilege. */
#pragma once

#include "kernel/types.h"

/* Errors are ERROR_INPUT, and start with the file and line. An op of the user's joins the table. */
kernel *kernel_load(const char *manifest_path, GError **error);
kernel *kernel_load_text(const char *path, const char *text, GError **error); /* as if that file held the text */
kernel *kernel_copy(const kernel *k);
void kernel_free(kernel *k);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(kernel, kernel_free)

/* Loads a manifest from the disk, or from the embedded files. With the second, a portable manifest gives its kernel in
 * that language (portable.h), and not in the first. */
struct portable_language;
kernel *kernel_open(const char *path, bool builtin, GError **error);
kernel *kernel_open_as(const char *path, bool builtin, const struct portable_language *language, GError **error);

/* The built-in kernels of an op, which stay loaded. One that does not load is a fault of the build, and aborts. */
const GPtrArray *kernel_builtins(const op_def *op);

/* The kernels that `--kernel SPEC` means, as an array that frees them: a manifest (it ends in .ini), or the built-in
 * ones of that name. `op` may be NULL for any. Settings may follow: "subgroup:ROWS=4:subgroup_size=16". */
GPtrArray *kernel_find(const char *spec, const op_def *op, GError **error);

/* What follows --kernel on a command line that means this kernel: its spec, and any --root. */
char *kernel_shell_words(const kernel *k);

/* The kernel of such a spec of a manifest, or NULL. Its op stays out of the table. */
kernel *kernel_peek(const char *spec);

/* Sets a tunable, "subgroup_size" or "overlap", and renews the name, the spec and the hash. */
bool kernel_set(kernel *k, const char *name, int64_t value, GError **error);

/* Replaces the contents of files[index], a source or an include, and renews the hash. Takes its own reference. */
void kernel_replace_file(kernel *k, size_t index, GBytes *contents);

/* Whether it has views of its weights, or passes that prepare them. */
bool kernel_prepares(const kernel *k);

/* Whether every pass binds `overlap` (overlap.h), so that it takes the setting overlap=1; and a copy that has it. */
bool kernel_can_overlap(const kernel *k);
kernel *kernel_overlapping(const kernel *k);

/* Whether an API takes the kernel's language. A pair that does not is no skip: it is not a test at all. */
bool kernel_speaks(const kernel *k, dev_api api);

/* These two load no driver, and fail with ERROR_UNSUPPORTED and the reason. The first looks at the features of the
 * device and of the GLSL compiler. The second looks at the contract and at the device's limits (workgroups, bindings,
 * 32-bit params), given `slack` more bytes in each binding; an expression that fails is ERROR_INPUT. */
bool kernel_runs_on(const kernel *k, const dev_info *device, GError **error);
bool kernel_fits(const kernel *k, const dev_info *device, const op_shape *shape, uint64_t slack, GError **error);

/* Fills an empty contract with the kernel's, and with the conditions of its `where` that name a tunable or a limit of
 * the device, which kernel.contract lacks. */
void kernel_contract_on(const kernel *k, const dev_info *device, op_contract *contract);

/* The built-in kernels that run a shape on a device, the likely fastest first, by their manifests' `priority` and
 * `suits`. The array does not own them. */
GPtrArray *kernel_candidates(const dev_info *device, const op_shape *shape);

/* Writes the manifest and all its files into a folder, so that it loads from there alone. Returns the manifest's
 * path. Settings are not written: they follow the path, as they follow the first colon of the kernel's name. */
char *kernel_export(const kernel *k, const char *folder, GError **error);

/* Writes a working kernel to start from, in a language such as "glsl", and overwrites nothing. Returns the paths of the
 * new files, the manifest first. */
GStrv kernel_write_starter(const op_def *op, const char *language_word, const char *folder, GError **error);

/* What a device's API and profile promise of the arithmetic of a kernel that it runs. */
const ref_arith *kernel_arith(const kernel *k, const dev_info *device);
