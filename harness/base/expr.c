#include "base/expr.h"

#include <errno.h>
#include <string.h>

enum { MAX_DEPTH = 64, MAX_NAME = 64 };

typedef struct {
    const char *text, *at;
    expr_scope scope;
    int depth;
    GError *error;
} parser;

/* Longer spellings first, so that "<<" is not read as "<". */
static const struct binary {
    char spelling[3];
    char code;
    int precedence;
} binaries[] = {
    {"||", 'o', 1}, {"&&", 'a', 2}, {"==", '=', 6}, {"!=", 'n', 6}, {"<=", 'l', 7}, {">=", 'g', 7},
    {"<<", 'L', 8}, {">>", 'R', 8}, {"|", '|', 3},  {"^", '^', 4},  {"&", '&', 5},  {"<", '<', 7},
    {">", '>', 7},  {"+", '+', 9},  {"-", '-', 9},  {"*", '*', 10}, {"/", '/', 10}, {"%", '%', 10},
};

static int64_t reject(parser *p, const char *what)
{
    if (!p->error)
        error_set(&p->error, ERROR_INPUT, "%s in '%s'", what, p->text);
    return 0;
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

static int64_t divide(parser *p, char code, int64_t a, int64_t b)
{
    if (b == 0)
        return reject(p, "division by zero");
    if (a == INT64_MIN && b == -1)
        return reject(p, "overflow");
    if (code == '%')
        return a % b;
    return a / b + (code == 'c' && a % b != 0 && (a < 0) == (b < 0));
}

static int64_t apply(parser *p, char code, int64_t a, int64_t b)
{
    int64_t result = 0;
    if ((code == 'L' || code == 'R') && (b < 0 || b > 62))
        return reject(p, "a shift outside 0 to 62");
    /* clang-format off */
    switch (code) {
    case 'o': return a || b;
    case 'a': return a && b;
    case '=': return a == b;
    case 'n': return a != b;
    case 'l': return a <= b;
    case 'g': return a >= b;
    case '<': return a < b;
    case '>': return a > b;
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case 'R': return a >> b;
    case 'm': return MIN(a, b);
    case 'M': return MAX(a, b);
    case 'L': return __builtin_mul_overflow(a, (int64_t)1 << b, &result) ? reject(p, "overflow") : result;
    case '+': return __builtin_add_overflow(a, b, &result) ? reject(p, "overflow") : result;
    case '-': return __builtin_sub_overflow(a, b, &result) ? reject(p, "overflow") : result;
    case '*': return __builtin_mul_overflow(a, b, &result) ? reject(p, "overflow") : result;
    default: return divide(p, code, a, b);
    }
    /* clang-format on */
}

/* `live` is false in a branch that is parsed but not evaluated. */
static int64_t conditional(parser *p, bool live);

static int64_t call(parser *p, const char *name, bool live)
{
    char code = g_str_equal(name, "cdiv") ? 'c' : g_str_equal(name, "min") ? 'm' : g_str_equal(name, "max") ? 'M' : 0;
    if (!code)
        return reject(p, "a function other than cdiv, min or max");
    int64_t a = conditional(p, live);
    expect(p, ',');
    int64_t b = conditional(p, live);
    expect(p, ')');
    return live ? apply(p, code, a, b) : 0;
}

static int64_t named(parser *p, bool live)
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
    int64_t value = 0;
    if (!p->error)
        p->scope.lookup(p->scope.context, name, &value, &p->error);
    return value;
}

static int64_t number(parser *p)
{
    char *end = NULL;
    errno = 0;
    int64_t value = g_ascii_strtoll(p->at, &end, 0);
    p->at = end + (*end == 'u' || *end == 'U');
    if (*p->at == '.' || g_ascii_isalnum(*p->at))
        return reject(p, "a number that is not an integer");
    return errno ? reject(p, "overflow") : value;
}

static int64_t unary(parser *p, bool live)
{
    int64_t value = 0;
    if (++p->depth > MAX_DEPTH)
        reject(p, "too deep a nesting");
    else if (accept(p, '-'))
        value = apply(p, '-', 0, unary(p, live));
    else if (accept(p, '+'))
        value = unary(p, live);
    else if (accept(p, '!'))
        value = !unary(p, live);
    else if (accept(p, '~'))
        value = ~unary(p, live);
    else if (accept(p, '(')) {
        value = conditional(p, live);
        expect(p, ')');
    } else if (g_ascii_isdigit(*p->at))
        value = number(p);
    else if (g_ascii_isalpha(*p->at) || *p->at == '_')
        value = named(p, live);
    else
        reject(p, "a number or a name is missing");
    p->depth--;
    return value;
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

static int64_t binary(parser *p, int precedence, bool live)
{
    int64_t left = unary(p, live);
    for (const struct binary *op; (op = next_binary(p)) && op->precedence >= precedence;) {
        p->at += strlen(op->spelling);
        bool settled = (op->code == 'o' && left) || (op->code == 'a' && !left);
        int64_t right = binary(p, op->precedence + 1, live && !settled);
        left = live ? apply(p, op->code, left, right) : 0;
    }
    return left;
}

static int64_t conditional(parser *p, bool live)
{
    int64_t condition = binary(p, 1, live);
    if (p->error || !accept(p, '?'))
        return condition;
    p->depth++;
    int64_t yes = conditional(p, live && condition);
    expect(p, ':');
    int64_t no = conditional(p, live && !condition);
    p->depth--;
    return condition ? yes : no;
}

static bool parse(const char *text, expr_scope scope, bool live, int64_t *value, GError **error)
{
    parser p = {.text = text, .at = text, .scope = scope};
    *value = conditional(&p, live);
    if (peek(&p))
        reject(&p, "an operator is missing");
    if (p.error)
        g_propagate_error(error, p.error);
    return !p.error;
}

bool expr_eval(const char *text, expr_scope scope, int64_t *value, GError **error)
{
    return parse(text, scope, true, value, error);
}

bool expr_check(const char *text, expr_scope scope, GError **error)
{
    int64_t unused;
    return parse(text, scope, false, &unused, error);
}

GStrv expr_split(const char *text, const char *separator)
{
    GPtrArray *parts = g_ptr_array_new();
    const char *start = text;
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && at >= start && g_str_has_prefix(at, separator)) {
            g_ptr_array_add(parts, g_strstrip(g_strndup(start, at - start)));
            start = at + strlen(separator);
        }
    }
    char *last = g_strstrip(g_strdup(start));
    if (*last)
        g_ptr_array_add(parts, last);
    else
        g_free(last);
    g_ptr_array_add(parts, NULL);
    return (GStrv)g_ptr_array_free(parts, false);
}
