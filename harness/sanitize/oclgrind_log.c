#include "sanitize/oclgrind_log.h"

#include <string.h>

#include "kernel/program.h"
#include "kernel/token.h"

enum { BUFFER_SHIFT = 48 }; /* an address starts with its buffer's number, from 1 */

typedef struct {
    unsigned line, column;
    uint64_t group; /* a hash of its workgroup's number */
    bool writes, is_atomic;
} log_access;

typedef struct {
    enum { READ_WRITE, WRITE_WRITE, PAST_ON_READ, PAST_ON_WRITE } kind;
    bool is_global;
    uint64_t buffer;
    log_access accesses[2]; /* a race has two */
} log_report;

static uint64_t fetch_number(const GMatchInfo *match, int group, unsigned base)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return g_ascii_strtoull(digits, NULL, base);
}

static void read_access(const GMatchInfo *match, log_access *access)
{
    g_autofree char *group = g_match_info_fetch(match, 4), *instruction = g_match_info_fetch(match, 5);
    *access = (log_access){
        .line = fetch_number(match, 6, 10),
        .column = fetch_number(match, 7, 10),
        .group = g_str_hash(group),
        .writes = strstr(instruction, "store"),
        .is_atomic = g_regex_match_simple("@_Z\\d+atom", instruction, 0, 0),
    };
}

/* An array of log_report. Reports of other kinds, and accesses that have no line, are left out. */
static GArray *read_reports(const char *log)
{
    static const char *const kinds[] = {"Read-write", "Write-write", "Invalid read", "Invalid write"};
    g_autoptr(GRegex) form = g_regex_new("^(\\S.*) at (\\w+) memory address 0x(\\w+)|^\\S|"
                                         "Group(\\S+)\n(.*)\n\tAt line (\\d+) \\(column (\\d+)",
                                         G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    GArray *reports = g_array_new(false, false, sizeof(log_report));
    log_report r = {0};
    int seen = 0, wanted = 0;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(form, log, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        if (g_match_info_get_match_count(match) > 4) {
            if (seen < wanted)
                read_access(match, &r.accesses[seen]);
            if (++seen == wanted)
                g_array_append_val(reports, r);
            continue;
        }
        seen = wanted = 0;
        g_autofree char *heading = g_match_info_fetch(match, 0);
        for (unsigned kind = 0; kind < G_N_ELEMENTS(kinds) && g_match_info_get_match_count(match) > 1; kind++)
            if (g_str_has_prefix(heading, kinds[kind])) {
                r = (log_report){.kind = kind,
                                 .is_global = strstr(heading, "global") || strstr(heading, "constant"),
                                 .buffer = fetch_number(match, 3, 16) >> BUFFER_SHIFT};
                wanted = kind <= WRITE_WRITE ? 2 : 1;
            }
    }
    return reports;
}

static bool writes_one_value(const log_report *race, const GArray *uniform)
{
    const log_access *write = &race->accesses[race->accesses[1].writes];
    for (guint i = 0; i < uniform->len; i++) {
        const log_report *r = &g_array_index(uniform, log_report, i);
        if (r->kind == WRITE_WRITE && r->accesses[0].line == write->line && r->accesses[0].column == write->column)
            return true;
    }
    return false;
}

static bool counts(const log_report *r, const GArray *uniform, const char *text)
{
    if (r->kind == PAST_ON_READ || r->kind == PAST_ON_WRITE)
        return r->kind == PAST_ON_WRITE || !r->is_global;
    const log_access *a = r->accesses;
    /* Oclgrind does not know that atomics can order workgroups. */
    bool may_be_ordered =
        a[0].group != a[1].group && g_regex_match_simple("\\batom(ic)?_\\w+\\s*\\(", text, G_REGEX_RAW, 0);
    return !a[0].is_atomic && !a[1].is_atomic && !may_be_ordered &&
           (r->kind == WRITE_WRITE || !writes_one_value(r, uniform));
}

/* Oclgrind names no variable. A load's column is where its expression starts, and a store's is at its operator. */
static const char *name_in_source(const char *text, const log_access *access)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (access->line < 1 || access->line > g_strv_length(lines))
        return "a variable";
    g_autoptr(GArray) tokens = token_read(lines[access->line - 1], 0);
    gssize at = 0;
    while (at < (gssize)tokens->len && token_at(tokens, at)->end < access->column)
        at++;
    if (token_is(token_at(tokens, at), "*"))
        at++;
    else if (token_at(tokens, at)->kind != TOKEN_WORD)
        at--;
    while (token_is(token_at(tokens, at), "]") || token_is(token_at(tokens, at - 1), ". ->"))
        at = token_is(token_at(tokens, at), "]") ? token_partner(tokens, at) - 1 : at - 2;
    return token_at(tokens, at)->kind == TOKEN_WORD ? token_at(tokens, at)->text : "a variable";
}

static const char *name_of(const log_report *r, const host_dispatch *dispatch)
{
    const char *text = dispatch->program.data;
    /* The buffers of a program's own constants come first, and would shift the numbers. */
    uint64_t number = 0;
    for (size_t slot = 0; r->is_global && !strstr(text, "constant ") && slot < dispatch->program.n_slots; slot++)
        if (dispatch->bindings[slot].bytes && ++number == r->buffer)
            return dispatch->bindings[slot].name;
    return name_in_source(text, &r->accesses[r->accesses[1].writes]);
}

static bool describe(const log_report *r, const host_dispatch *dispatch, GError **error)
{
    const char *name = name_of(r, dispatch);
    bool second_writes = r->accesses[1].writes;
    g_autofree char *place = program_place(&dispatch->request, r->accesses[second_writes].line);
    if (r->kind == PAST_ON_READ || r->kind == PAST_ON_WRITE)
        return fail(error, ERROR_WRONG, "an index past %s, which is %s at %s", name,
                    r->kind == PAST_ON_READ ? "read" : "written", place);
    g_autofree char *other = program_place(&dispatch->request, r->accesses[!second_writes].line);
    return fail(error, ERROR_WRONG, "a race on %s: it is written at %s, and another invocation %s it at %s", name,
                place, r->kind == READ_WRITE ? "reads" : "writes", other);
}

bool oclgrind_log_check(const char *log, const char *uniform_log, const host_dispatch *dispatch, GError **error)
{
    g_autoptr(GArray) reports = read_reports(log), uniform = read_reports(uniform_log ? uniform_log : "");
    for (guint i = 0; i < reports->len; i++) {
        const log_report *r = &g_array_index(reports, log_report, i);
        if (counts(r, uniform, dispatch->program.data))
            return describe(r, dispatch, error);
    }
    return true;
}

char *oclgrind_log_overread(const char *log, const host_dispatch *dispatch)
{
    g_autoptr(GArray) reports = read_reports(log);
    for (guint i = 0; i < reports->len; i++) {
        const log_report *r = &g_array_index(reports, log_report, i);
        if (r->kind != PAST_ON_READ || !r->is_global)
            continue;
        g_autofree char *place = program_place(&dispatch->request, r->accesses[0].line);
        return g_strdup_printf("a read past the end of %s, at %s", name_of(r, dispatch), place);
    }
    return NULL;
}
