#include "base/expr.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { MAX_DEPTH = 64, MAX_NAME = 64 };

typedef struct {
    const char *text, *at;
    expr_scope scope;
    int depth;
    GError *error;
} parser;

/* clang-format off */
/* Longer spellings first, so that "<<" is not read as "<". */
static const struct binary {
    char spelling[3];
    expr_operation operation;
    int precedence;
} binaries[] = {
    {"||", EXPR_OR, 1}, {"&&", EXPR_AND, 2}, {"==", EXPR_EQUAL, 6}, {"!=", EXPR_UNEQUAL, 6},
    {"<=", EXPR_LESS_OR_EQUAL, 7}, {">=", EXPR_GREATER_OR_EQUAL, 7},
    {"<<", EXPR_SHIFT_LEFT, 8}, {">>", EXPR_SHIFT_RIGHT, 8},
    {"|", EXPR_BIT_OR, 3}, {"^", EXPR_BIT_XOR, 4}, {"&", EXPR_BIT_AND, 5}, {"<", EXPR_LESS, 7}, {">", EXPR_GREATER, 7},
    {"+", EXPR_PLUS, 9}, {"-", EXPR_MINUS, 9}, {"*", EXPR_TIMES, 10}, {"/", EXPR_DIVIDE, 10}, {"%", EXPR_REMAINDER, 10},
};

enum { INTEGER_FUNCTIONS = 3 }; /* the first, which a scope without reals has too */
static const struct function {
    const char *name;
    expr_operation operation;
    int arguments;
} functions[] = {
    {"cdiv", EXPR_CDIV, 2}, {"min", EXPR_MIN, 2}, {"max", EXPR_MAX, 2},
    {"pow", EXPR_POW, 2}, {"log2", EXPR_LOG2, 1}, {"log", EXPR_LOG, 1}, {"exp", EXPR_EXP, 1}, {"sqrt", EXPR_SQRT, 1},
    {"floor", EXPR_FLOOR, 1}, {"ceil", EXPR_CEIL, 1}, {"f32", EXPR_F32, 1}, {"bits", EXPR_BITS, 1},
    {"i32", EXPR_TRUNCATE, 1}, {"u32", EXPR_TRUNCATE, 1}, {"i64", EXPR_TRUNCATE, 1}, {"u64", EXPR_TRUNCATE, 1},
    {"fastdiv_mp", EXPR_FASTDIV_MULTIPLIER, 1}, {"fastdiv_L", EXPR_FASTDIV_SHIFT, 1},
};
/* clang-format on */

static const expr_value ZERO;

static expr_value reject(parser *p, const char *what)
{
    if (!p->error)
        error_set(&p->error, ERROR_INPUT, "%s in '%s'", what, p->text);
    return ZERO;
}

static char peek(parser *p)
{
    while (g_ascii_isspace(*p->at))
        p->at++;
    return *p->at;
}

static bool accept(parser *p, char c)
{
    bool found = peek(p) == c;
    p->at += found;
    return found;
}

static void expect(parser *p, char c)
{
    char what[] = "'?' is missing";
    what[1] = c;
    if (!accept(p, c))
        reject(p, what);
}

/* `live` is false in a branch that is parsed but not evaluated. There only the kind of a value counts. */
static expr_value apply(parser *p, expr_operation operation, expr_value a, expr_value b, bool live)
{
    expr_value result;
    const char *fault = expr_apply(operation, a, b, &result);
    return fault && live ? reject(p, fault) : result;
}

static expr_value conditional(parser *p, bool live);

static expr_value call(parser *p, const char *name, bool live)
{
    const struct function *end = functions + (p->scope.lookup_real ? G_N_ELEMENTS(functions) : INTEGER_FUNCTIONS);
    const struct function *function = functions;
    while (function < end && !g_str_equal(function->name, name))
        function++;
    if (function == end) {
        g_autoptr(GString) what = g_string_new("a function other than ");
        for (function = functions; function < end; function++)
            g_string_append_printf(what, "%s%s", function->name,
                                   function + 2 < end   ? ", "
                                   : function + 1 < end ? " or "
                                                        : "");
        return reject(p, what->str);
    }
    expr_value a = conditional(p, live), b = ZERO;
    if (function->arguments == 2) {
        expect(p, ',');
        b = conditional(p, live);
    }
    expect(p, ')');
    return apply(p, function->operation, a, b, live);
}

static expr_value named(parser *p, bool live)
{
    char name[MAX_NAME];
    size_t length = 0;
    for (; g_ascii_isalnum(*p->at) || *p->at == '_'; p->at++) {
        if (length == MAX_NAME - 1)
            return reject(p, "too long a name");
        name[length++] = *p->at;
    }
    name[length] = '\0';
    if (accept(p, '('))
        return call(p, name, live);
    expr_value n = ZERO;
    if (p->scope.lookup_real)
        n.is_real = p->scope.lookup_real(p->scope.context, name, &n.real);
    if (!n.is_real && !p->error)
        p->scope.lookup(p->scope.context, name, &n.integer, &p->error);
    return n;
}

static expr_value real_literal(parser *p)
{
    char *end = NULL;
    expr_value n = {.is_real = true, .real = g_ascii_strtod(p->at, &end)};
    bool has_point_or_exponent = strcspn(p->at, ".eEpP") < (size_t)(end - p->at);
    p->at = end + (*end == 'f' || *end == 'F');
    if (!has_point_or_exponent || *p->at == '.' || g_ascii_isalnum(*p->at))
        return reject(p, "a malformed number");
    return isfinite(n.real) ? n : reject(p, "overflow");
}

static expr_value literal(parser *p)
{
    char *end = NULL;
    errno = 0;
    expr_value n = {.integer = g_ascii_strtoll(p->at, &end, 0)};
    end += *end == 'u' || *end == 'U';
    if (*end == '.' || g_ascii_isalnum(*end))
        return p->scope.lookup_real ? real_literal(p) : reject(p, "a number that is not an integer");
    p->at = end;
    return errno ? reject(p, "overflow") : n;
}

static expr_value unary(parser *p, bool live)
{
    static const expr_value minus_one = {.integer = -1};
    expr_value n = ZERO;
    p->depth++;
    if (p->depth > MAX_DEPTH)
        reject(p, "too deep a nesting");
    else if (accept(p, '-'))
        n = apply(p, EXPR_TIMES, minus_one, unary(p, live), live);
    else if (accept(p, '+'))
        n = unary(p, live);
    else if (accept(p, '!'))
        n = apply(p, EXPR_EQUAL, ZERO, unary(p, live), live);
    else if (accept(p, '~'))
        n = apply(p, EXPR_BIT_XOR, minus_one, unary(p, live), live);
    else if (accept(p, '(')) {
        n = conditional(p, live);
        expect(p, ')');
    } else if (g_ascii_isdigit(*p->at) || (*p->at == '.' && g_ascii_isdigit(p->at[1])))
        n = literal(p);
    else if (g_ascii_isalpha(*p->at) || *p->at == '_')
        n = named(p, live);
    else
        reject(p, "a number or a name is missing");
    p->depth--;
    return n;
}

static const struct binary *next_binary(parser *p)
{
    if (p->error || !peek(p))
        return NULL;
    for (const struct binary *op = binaries; op < binaries + G_N_ELEMENTS(binaries); op++)
        if (p->at[0] == op->spelling[0] && (!op->spelling[1] || p->at[1] == op->spelling[1]))
            return op;
    return NULL;
}

static expr_value binary(parser *p, int precedence, bool live)
{
    expr_value left = unary(p, live);
    for (const struct binary *op = next_binary(p); op && op->precedence >= precedence; op = next_binary(p)) {
        p->at += strlen(op->spelling);
        bool settled = op->operation == (expr_real(left) != 0 ? EXPR_OR : EXPR_AND);
        expr_value right = binary(p, op->precedence + 1, live && !settled);
        left = apply(p, op->operation, left, right, live);
    }
    return left;
}

static expr_value conditional(parser *p, bool live)
{
    expr_value condition = binary(p, 1, live);
    if (p->error || !accept(p, '?'))
        return condition;
    bool holds = expr_real(condition) != 0;
    p->depth++;
    expr_value yes = conditional(p, live && holds);
    expect(p, ':');
    expr_value no = conditional(p, live && !holds);
    p->depth--;
    expr_value chosen = holds ? yes : no;
    return yes.is_real || no.is_real ? (expr_value){.is_real = true, .real = expr_real(chosen)} : chosen;
}

static bool parse(const char *text, expr_scope scope, bool live, expr_value *value, GError **error)
{
    parser p = {.text = text, .at = text, .scope = scope};
    *value = conditional(&p, live);
    if (peek(&p))
        reject(&p, "an operator is missing");
    if (p.error)
        g_propagate_error(error, p.error);
    return !p.error;
}

bool expr_no_real(const void *context G_GNUC_UNUSED, const char *name G_GNUC_UNUSED, double *value G_GNUC_UNUSED)
{
    return false;
}

bool expr_compute(const char *text, expr_scope scope, expr_value *value, GError **error)
{
    return parse(text, scope, true, value, error);
}

bool expr_eval(const char *text, expr_scope scope, int64_t *value, GError **error)
{
    expr_value result;
    *value = 0;
    if (!expr_compute(text, scope, &result, error))
        return false;
    return expr_whole(result, value) || fail(error, ERROR_INPUT, "'%s' is %g, and not an integer", text, result.real);
}

bool expr_check_kind(const char *text, expr_scope scope, bool *is_real, GError **error)
{
    expr_value result;
    bool valid = parse(text, scope, false, &result, error);
    *is_real = result.is_real;
    return valid;
}

bool expr_check(const char *text, expr_scope scope, GError **error)
{
    bool is_real;
    return expr_check_kind(text, scope, &is_real, error);
}

GStrv expr_split(const char *text, const char *separator)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    const char *start = text;
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && at >= start && g_str_has_prefix(at, separator)) {
            g_autofree char *part = g_strndup(start, at - start);
            g_strv_builder_add(parts, g_strstrip(part));
            start = at + strlen(separator);
        }
    }
    g_autofree char *last = g_strstrip(g_strdup(start));
    if (*last)
        g_strv_builder_add(parts, last);
    return g_strv_builder_end(parts);
}
