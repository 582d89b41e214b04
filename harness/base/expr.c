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

/* What a part of an expression gives. */
typedef struct {
    int64_t integer;
    bool is_real;
    double real;
} number;

/* clang-format off */
typedef enum {
    OR, AND, BIT_OR, BIT_XOR, BIT_AND, EQUAL, UNEQUAL, LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL,
    SHIFT_LEFT, SHIFT_RIGHT, PLUS, MINUS, TIMES, DIVIDE, REMAINDER, DIVIDE_UP, MINIMUM, MAXIMUM,
} operation;

/* Longer spellings first, so that "<<" is not read as "<". */
static const struct binary {
    char spelling[3];
    operation operation;
    int precedence;
} binaries[] = {
    {"||", OR, 1}, {"&&", AND, 2}, {"==", EQUAL, 6}, {"!=", UNEQUAL, 6},
    {"<=", LESS_OR_EQUAL, 7}, {">=", GREATER_OR_EQUAL, 7}, {"<<", SHIFT_LEFT, 8}, {">>", SHIFT_RIGHT, 8},
    {"|", BIT_OR, 3}, {"^", BIT_XOR, 4}, {"&", BIT_AND, 5}, {"<", LESS, 7}, {">", GREATER, 7},
    {"+", PLUS, 9}, {"-", MINUS, 9}, {"*", TIMES, 10}, {"/", DIVIDE, 10}, {"%", REMAINDER, 10},
};
/* clang-format on */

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

static int64_t divide(parser *p, operation op, int64_t a, int64_t b)
{
    if (b == 0)
        return reject(p, "division by zero");
    if (a == INT64_MIN && b == -1)
        return reject(p, "overflow");
    if (op == REMAINDER)
        return a % b;
    return a / b + (op == DIVIDE_UP && a % b != 0 && (a < 0) == (b < 0));
}

static int64_t apply(parser *p, operation op, int64_t a, int64_t b)
{
    int64_t result = 0;
    if ((op == SHIFT_LEFT || op == SHIFT_RIGHT) && (b < 0 || b > 62))
        return reject(p, "a shift outside 0 to 62");
    /* clang-format off */
    switch (op) {
    case OR: return a || b;
    case AND: return a && b;
    case EQUAL: return a == b;
    case UNEQUAL: return a != b;
    case LESS_OR_EQUAL: return a <= b;
    case GREATER_OR_EQUAL: return a >= b;
    case LESS: return a < b;
    case GREATER: return a > b;
    case BIT_OR: return a | b;
    case BIT_XOR: return a ^ b;
    case BIT_AND: return a & b;
    case SHIFT_RIGHT: return a >> b;
    case MINIMUM: return MIN(a, b);
    case MAXIMUM: return MAX(a, b);
    case SHIFT_LEFT: return __builtin_mul_overflow(a, (int64_t)1 << b, &result) ? reject(p, "overflow") : result;
    case PLUS: return __builtin_add_overflow(a, b, &result) ? reject(p, "overflow") : result;
    case MINUS: return __builtin_sub_overflow(a, b, &result) ? reject(p, "overflow") : result;
    case TIMES: return __builtin_mul_overflow(a, b, &result) ? reject(p, "overflow") : result;
    default: return divide(p, op, a, b);
    }
    /* clang-format on */
}

static int64_t integer_of(parser *p, number n)
{
    return n.is_real ? reject(p, "a real number that is not compared") : n.integer;
}

static int64_t combine(parser *p, operation op, number a, number b)
{
    bool compares = op >= EQUAL && op <= GREATER_OR_EQUAL;
    if (!compares || (!a.is_real && !b.is_real))
        return apply(p, op, integer_of(p, a), integer_of(p, b));
    double x = a.is_real ? a.real : (double)a.integer, y = b.is_real ? b.real : (double)b.integer;
    return apply(p, op, (x > y) - (x < y), 0);
}

/* `live` is false in a branch that is parsed but not evaluated. */
static int64_t conditional(parser *p, bool live);

static int64_t call(parser *p, const char *name, bool live)
{
    operation op = g_str_equal(name, "min") ? MINIMUM : g_str_equal(name, "max") ? MAXIMUM : DIVIDE_UP;
    if (op == DIVIDE_UP && !g_str_equal(name, "cdiv"))
        return reject(p, "a function other than cdiv, min or max");
    int64_t a = conditional(p, live);
    expect(p, ',');
    int64_t b = conditional(p, live);
    expect(p, ')');
    return live ? apply(p, op, a, b) : 0;
}

static number named(parser *p, bool live)
{
    char name[MAX_NAME];
    size_t length = 0;
    for (; g_ascii_isalnum(*p->at) || *p->at == '_'; p->at++) {
        if (length == MAX_NAME - 1)
            return (number){.integer = reject(p, "too long a name")};
        name[length++] = *p->at;
    }
    name[length] = '\0';
    if (accept(p, '('))
        return (number){.integer = call(p, name, live)};
    number n = {0};
    if (p->scope.lookup_real)
        n.is_real = p->scope.lookup_real(p->scope.context, name, &n.real);
    if (!n.is_real && !p->error)
        p->scope.lookup(p->scope.context, name, &n.integer, &p->error);
    return n;
}

static int64_t literal(parser *p)
{
    char *end = NULL;
    errno = 0;
    int64_t value = g_ascii_strtoll(p->at, &end, 0);
    p->at = end + (*end == 'u' || *end == 'U');
    if (*p->at == '.' || g_ascii_isalnum(*p->at))
        return reject(p, "a number that is not an integer");
    return errno ? reject(p, "overflow") : value;
}

static number unary(parser *p, bool live)
{
    number n = {0};
    p->depth++;
    if (p->depth > MAX_DEPTH)
        reject(p, "too deep a nesting");
    else if (accept(p, '-'))
        n.integer = apply(p, MINUS, 0, integer_of(p, unary(p, live)));
    else if (accept(p, '+'))
        n = unary(p, live);
    else if (accept(p, '!'))
        n.integer = !integer_of(p, unary(p, live));
    else if (accept(p, '~'))
        n.integer = ~integer_of(p, unary(p, live));
    else if (accept(p, '(')) {
        n.integer = conditional(p, live);
        expect(p, ')');
    } else if (g_ascii_isdigit(*p->at))
        n.integer = literal(p);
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

static number binary(parser *p, int precedence, bool live)
{
    number left = unary(p, live);
    for (const struct binary *op = next_binary(p); op && op->precedence >= precedence; op = next_binary(p)) {
        p->at += strlen(op->spelling);
        bool settled = (op->operation == OR && left.integer) || (op->operation == AND && !left.integer);
        number right = binary(p, op->precedence + 1, live && !settled);
        left = (number){.integer = live ? combine(p, op->operation, left, right) : 0};
    }
    return left;
}

static int64_t conditional(parser *p, bool live)
{
    int64_t condition = integer_of(p, binary(p, 1, live));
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
