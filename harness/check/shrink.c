#include "check/shrink.h"

#include <inttypes.h>

#include "op/shape.h"

enum { SMALL_SIZES = 10, MAX_SAMPLES = 48 };

typedef struct {
    const check_shrinker *shrinker;
    gint64 deadline;
    op_case best;
} search;

static int attempt(search *s, op_case *c)
{
    if (g_get_monotonic_time() > s->deadline || !op_shape_finish(&c->shape, NULL) ||
        !op_contract_accepts(s->shrinker->contract, &c->shape, NULL))
        return -1;
    return s->shrinker->fails(s->shrinker->context, c);
}

static bool adopt(search *s, op_case c)
{
    bool fails = attempt(s, &c) == 1;
    if (fails)
        s->best = c;
    return fails;
}

static op_case with(const search *s, int variable, int64_t value)
{
    op_case c = s->best;
    op_shape_set(&c.shape, variable, value);
    return c;
}

static op_case without(const search *s, uint64_t variables)
{
    op_case c = s->best;
    c.shape.given &= ~variables;
    return c;
}

/* A size, counted in its steps. */
typedef struct {
    int64_t step, least, now;
} size;

static size size_of(const op_shape *shape, int variable)
{
    const op_variable *v = variable < OP_MAX_VARIABLES ? &shape->op->variables[variable] : &(op_variable){0};
    int64_t step = MAX(v->step, 1);
    return (size){.step = step, .least = (v->low + step - 1) / step, .now = shape->value[variable] / step};
}

/* Tries small sizes and those around powers of two in rising order, and then halves the gap that is left. */
static bool shrink_size(search *s, int variable)
{
    size z = size_of(&s->best.shape, variable);
    int64_t passes = z.least - 1, fails = z.now;
    for (int64_t n = z.least; n < fails;) {
        if (adopt(s, with(s, variable, n * z.step)))
            fails = n;
        else
            passes = n;
        int64_t power = 1LL << g_bit_storage(n);
        n = n < SMALL_SIZES || n + 1 == power || n == power / 2 ? n + 1 : power - 1;
    }
    while (fails - passes > 1) {
        int64_t middle = passes + (fails - passes) / 2;
        if (adopt(s, with(s, variable, middle * z.step)))
            fails = middle;
        else
            passes = middle;
    }
    return fails < z.now;
}

static bool shrink_once(search *s)
{
    const op_def *op = s->best.shape.op;
    uint64_t placements =
        (s->best.shape.given >> OP_MAX_VARIABLES << OP_MAX_VARIABLES) & ~op_given_types(&s->best.shape);
    bool smaller = placements && adopt(s, without(s, placements));
    for (int v = 0; v < OP_ALL_VARIABLES; v++)
        if (s->best.shape.given >> v & 1 && op_is_optional(op, v))
            smaller |= adopt(s, without(s, 1ULL << v));
    for (int v = 0; v < OP_ALL_VARIABLES; v++)
        if (s->best.shape.given >> v & 1 && op_kind_of(op, v) == OP_SIZE)
            smaller |= shrink_size(s, v);
    /* Only once the shape is small: regular values can hide a fault at sizes where richer ones show it. */
    op_case simpler = s->best;
    int recipes = MIN(s->best.recipe, (int)op_count_recipes(op));
    for (simpler.recipe = 0; !smaller && simpler.recipe < recipes; simpler.recipe++)
        smaller = adopt(s, simpler);
    return smaller;
}

typedef struct {
    int64_t n[MAX_SAMPLES];
    bool fails[MAX_SAMPLES];
    size_t count, passing;
} samples;

static samples sample_sizes(search *s, int variable, size z)
{
    const int64_t sizes[] = {
        0,   1,   2,   3,   4,   5,         6,     7,         8,         9,         12,           15,
        16,  17,  24,  31,  32,  33,        48,    63,        64,        65,        127,          128,
        129, 255, 256, 257, 512, z.now - 1, z.now, z.now + 1, z.now + 2, 2 * z.now, 2 * z.now + 1};
    samples found = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        op_case c = with(s, variable, sizes[i] * z.step);
        int outcome = attempt(s, &c);
        if (outcome < 0)
            continue;
        found.n[found.count] = sizes[i];
        found.fails[found.count] = outcome;
        found.count++;
        found.passing += !outcome;
    }
    return found;
}

/* Whether the failures are just the sizes from `from` up that `modulus` (if any) does not divide. One multiple that
 * passes may be chance, so it takes two. */
static bool explains(const samples *found, int64_t from, int64_t modulus)
{
    size_t multiples = 0;
    for (size_t i = 0; i < found->count; i++) {
        bool multiple = modulus && found->n[i] % modulus == 0;
        if (found->fails[i] != (found->n[i] >= from && !multiple))
            return false;
        multiples += multiple && found->n[i] >= from;
    }
    return !modulus || multiples >= 2;
}

static char *describe_size(search *s, int variable)
{
    if (op_kind_of(s->best.shape.op, variable) != OP_SIZE)
        return NULL;
    size z = size_of(&s->best.shape, variable);
    samples found = sample_sizes(s, variable, z);
    if (!found.passing)
        return NULL;
    const char *name = op_variable_name(s->best.shape.op, variable);
    g_autofree char *steps = z.step > 1 ? g_strdup_printf("%s/%" PRId64, name, z.step) : g_strdup(name);
    if (explains(&found, z.now, 0))
        return g_strdup_printf("%s is %" PRId64 " or more", name, z.now * z.step);
    for (int64_t modulus = 2; modulus <= 256; modulus++) {
        if (!explains(&found, z.now, modulus))
            continue;
        g_autofree char *from =
            explains(&found, 0, modulus) ? g_strdup("") : g_strdup_printf(" and over %" PRId64, z.now - 1);
        return modulus == 2 ? g_strdup_printf("%s is odd%s", steps, from)
                            : g_strdup_printf("%s is no multiple of %" PRId64 "%s", steps, modulus, from);
    }
    return NULL;
}

static char *describe_feature(search *s, int variable)
{
    op_case plain = without(s, 1ULL << variable);
    op_shape alone = s->best.shape;
    alone.given = 1ULL << variable;
    return attempt(s, &plain) == 0 ? op_shape_text(&alone, ',') : NULL;
}

static char *describe(search *s)
{
    const op_def *op = s->best.shape.op;
    GString *text = g_string_new(NULL);
    for (int v = 0; v < OP_ALL_VARIABLES; v++) {
        if (!(s->best.shape.given >> v & 1))
            continue;
        g_autofree char *condition = op_is_optional(op, v) ? describe_feature(s, v) : describe_size(s, v);
        if (condition)
            g_string_append_printf(text, "%s%s", text->len ? " and " : "only when ", condition);
    }
    return g_string_free(text, text->len == 0 || g_get_monotonic_time() > s->deadline);
}

char *check_shrink(const check_shrinker *shrinker, op_case *c)
{
    search s = {.shrinker = shrinker, .best = *c};
    s.deadline = g_get_monotonic_time() + (gint64)(shrinker->seconds * G_USEC_PER_SEC);
    while (shrink_once(&s))
        continue;
    *c = s.best;
    return describe(&s);
}
