/* SPIR-V. The device table reflects it, so all that is left to do here is the loop watch. */
#include "device/spirv.h"
#include "kernel/language.h"
#include "kernel/loop_watch.h"

/* The IDs that the watch adds, counted from the module's bound. */
/* clang-format off */
enum {
    UINT, BOOL, WORDS, BLOCK, BLOCK_POINTER, WORD_POINTER, BUFFER, ZERO, FIRST, END, SUM, HIT,
    ENTRY, START, CALL, HEADER, AT, PARTIAL, BODY, LINK, NEXT, TOTAL, MORE, AGAIN, DONE, IS_SHORT, REPORT, FLAG, EXIT,
    ID_COUNT
};
/* clang-format on */

typedef struct {
    const spirv_module *module;
    GArray *words;
    uint32_t id[ID_COUNT]; /* UINT and BOOL are the module's own, if it has those types */
    bool modern;           /* it has the StorageBuffer class */
} writer;

static void emit_words(const writer *w, SpvOp op, const uint32_t *operands, uint32_t count)
{
    uint32_t first = (count + 1) << SpvWordCountShift | op;
    g_array_append_val(w->words, first);
    g_array_append_vals(w->words, operands, count);
}

#define EMIT(w, op, ...) emit_words(w, op, (uint32_t[]){__VA_ARGS__}, G_N_ELEMENTS(((uint32_t[]){__VA_ARGS__})))

static void emit_decorations(const writer *w, int slot)
{
    const uint32_t *id = w->id;
    EMIT(w, SpvOpDecorate, id[WORDS], SpvDecorationArrayStride, 4);
    EMIT(w, SpvOpMemberDecorate, id[BLOCK], 0, SpvDecorationOffset, 0);
    EMIT(w, SpvOpDecorate, id[BLOCK], w->modern ? SpvDecorationBlock : SpvDecorationBufferBlock);
    EMIT(w, SpvOpDecorate, id[BUFFER], SpvDecorationDescriptorSet, 0);
    EMIT(w, SpvOpDecorate, id[BUFFER], SpvDecorationBinding, slot);
}

static void emit_globals(const writer *w)
{
    const uint32_t *id = w->id;
    uint32_t storage = w->modern ? SpvStorageClassStorageBuffer : SpvStorageClassUniform;
    if (id[UINT] >= w->module->words[SPIRV_BOUND_WORD])
        EMIT(w, SpvOpTypeInt, id[UINT], 32, 0);
    if (id[BOOL] >= w->module->words[SPIRV_BOUND_WORD])
        EMIT(w, SpvOpTypeBool, id[BOOL]);
    EMIT(w, SpvOpTypeRuntimeArray, id[WORDS], id[UINT]);
    EMIT(w, SpvOpTypeStruct, id[BLOCK], id[WORDS]);
    EMIT(w, SpvOpTypePointer, id[BLOCK_POINTER], storage, id[BLOCK]);
    EMIT(w, SpvOpTypePointer, id[WORD_POINTER], storage, id[UINT]);
    EMIT(w, SpvOpVariable, id[BLOCK_POINTER], id[BUFFER], storage);
    EMIT(w, SpvOpConstant, id[UINT], id[ZERO], 0);
    EMIT(w, SpvOpConstant, id[UINT], id[FIRST], LOOP_WATCH_FIRST);
    EMIT(w, SpvOpConstant, id[UINT], id[END], LOOP_WATCH_END);
    EMIT(w, SpvOpConstant, id[UINT], id[SUM], LOOP_WATCH_SUM);
    EMIT(w, SpvOpConstant, id[UINT], id[HIT], LOOP_WATCH_HIT);
}

/* The statements of loop_watch_append(). `old` is the OpFunction of the kernel's own entry point. */
static void emit_entry(const writer *w, const uint32_t *old)
{
    const uint32_t *id = w->id;
    EMIT(w, SpvOpFunction, old[1], id[ENTRY], SpvFunctionControlMaskNone, spirv_word(old, 4));
    EMIT(w, SpvOpLabel, id[START]);
    EMIT(w, SpvOpFunctionCall, old[1], id[CALL], old[2]);
    EMIT(w, SpvOpBranch, id[HEADER]);

    EMIT(w, SpvOpLabel, id[HEADER]);
    EMIT(w, SpvOpPhi, id[UINT], id[AT], id[FIRST], id[START], id[NEXT], id[AGAIN]);
    EMIT(w, SpvOpPhi, id[UINT], id[PARTIAL], id[ZERO], id[START], id[TOTAL], id[AGAIN]);
    EMIT(w, SpvOpLoopMerge, id[DONE], id[AGAIN], SpvLoopControlMaskNone);
    EMIT(w, SpvOpBranch, id[BODY]);
    EMIT(w, SpvOpLabel, id[BODY]);
    EMIT(w, SpvOpAccessChain, id[WORD_POINTER], id[LINK], id[BUFFER], id[ZERO], id[AT]);
    EMIT(w, SpvOpLoad, id[UINT], id[NEXT], id[LINK]);
    EMIT(w, SpvOpIAdd, id[UINT], id[TOTAL], id[PARTIAL], id[NEXT]);
    EMIT(w, SpvOpULessThan, id[BOOL], id[MORE], id[NEXT], id[END]);
    EMIT(w, SpvOpBranchConditional, id[MORE], id[AGAIN], id[DONE]);
    EMIT(w, SpvOpLabel, id[AGAIN]);
    EMIT(w, SpvOpBranch, id[HEADER]);

    EMIT(w, SpvOpLabel, id[DONE]);
    EMIT(w, SpvOpINotEqual, id[BOOL], id[IS_SHORT], id[TOTAL], id[SUM]);
    EMIT(w, SpvOpSelectionMerge, id[EXIT], SpvSelectionControlMaskNone);
    EMIT(w, SpvOpBranchConditional, id[IS_SHORT], id[REPORT], id[EXIT]);
    EMIT(w, SpvOpLabel, id[REPORT]);
    EMIT(w, SpvOpAccessChain, id[WORD_POINTER], id[FLAG], id[BUFFER], id[ZERO], id[ZERO]);
    EMIT(w, SpvOpStore, id[FLAG], id[HIT]);
    EMIT(w, SpvOpBranch, id[EXIT]);
    EMIT(w, SpvOpLabel, id[EXIT]);
    emit_words(w, SpvOpReturn, NULL, 0);
    emit_words(w, SpvOpFunctionEnd, NULL, 0);
}

/* Copies an instruction, with the new entry point in the old one's place. */
static void copy(const writer *w, const uint32_t *at)
{
    guint start = w->words->len;
    g_array_append_vals(w->words, at, spirv_length(at));
    uint32_t *copied = &g_array_index(w->words, uint32_t, start);
    SpvOp op = spirv_op(at);
    bool describes = op == SpvOpExecutionMode || op == SpvOpExecutionModeId || op == SpvOpName;
    if (describes && spirv_word(at, 1) == w->module->entry)
        copied[1] = w->id[ENTRY];
    if (op != SpvOpEntryPoint || spirv_word(at, 2) != w->module->entry)
        return;
    copied[2] = w->id[ENTRY];
    if (w->module->words[SPIRV_VERSION_WORD] >= SPIRV_1_4) { /* from then on, an entry point lists its buffers */
        copied[0] += 1 << SpvWordCountShift;
        g_array_append_val(w->words, w->id[BUFFER]);
    }
}

GBytes *language_spirv_add_loop_watch(dev_program *program, const dev_interface *shader G_GNUC_UNUSED, int slot)
{
    g_autoptr(spirv_module) module = spirv_read(program, NULL);
    if (!module)
        return NULL;
    writer w = {.module = module,
                .words = g_array_new(false, false, sizeof(uint32_t)),
                .modern = module->words[SPIRV_VERSION_WORD] >= SPIRV_1_3};
    for (uint32_t i = 0; i < ID_COUNT; i++)
        w.id[i] = module->words[SPIRV_BOUND_WORD] + i;
    g_array_append_vals(w.words, module->words, SPIRV_HEADER_WORDS);
    g_array_index(w.words, uint32_t, SPIRV_BOUND_WORD) += ID_COUNT;

    bool in_types = false, in_functions = false;
    const uint32_t *old_entry = NULL;
    SPIRV_EACH(at, module) {
        SpvOp op = spirv_op(at);
        if (!in_types && (op == SpvOpLine || (op >= SpvOpTypeVoid && op <= SpvOpTypeForwardPointer))) {
            emit_decorations(&w, slot);
            in_types = true;
        }
        if (!in_functions && op == SpvOpFunction) {
            emit_globals(&w);
            in_functions = true;
        }
        if (op == SpvOpTypeInt && spirv_word(at, 2) == 32 && !spirv_word(at, 3))
            w.id[UINT] = at[1];
        if (op == SpvOpTypeBool)
            w.id[BOOL] = spirv_word(at, 1);
        if (op == SpvOpFunction && spirv_word(at, 2) == module->entry)
            old_entry = at;
        copy(&w, at);
    }
    if (old_entry)
        emit_entry(&w, old_entry);
    size_t size = w.words->len * sizeof(uint32_t);
    return g_bytes_new_take(g_array_free(w.words, false), size);
}

const kernel_language language_spirv = {
    .title = "SPIR-V",
    .endings = {".spv"},
    .code = DEV_CODE_SPIRV,
    .is_binary = true,
    .slot_noun = "binding",
    .inline_params = "its push constants",
    .set_constants = language_spirv_set_constants,
    .sketch = language_spirv_sketch,
    .add_loop_watch = language_spirv_add_loop_watch,
};
