/* The profiles and the syntax of --limits. */
#include <string.h>

#include "base/file.h"
#include "base/ini.h"
#include "base/text.h"
#include "device/restriction.h"
#include "device/spirv.h"

#define MOBILE "groups=65535,shared_bytes=32K,push_bytes=256,f64=no,cooperative_matrix=no,float_atomics=no"

/* The first has the required limits of Vulkan 1.1, and the others are typical of Mesa's Turnip and PanVK. */
const struct limit_profile limit_profiles[] = {
    {"minimum", "local_total=128,local_x=128,local_y=128,local_z=64,groups=65535,shared_bytes=16K,push_bytes=128,"
                "bindings=4,binding_bytes=128M,buffer_bytes=1G,offset_alignment=256,spirv_version=1.3,"
                "subgroups=no,subgroup_clusters=no,subgroup_size_control=no,f16=no,f64=no,int8=no,int16=no,int64=no,"
                "storage_8bit=no,storage_16bit=no,integer_dot=no,cooperative_matrix=no,float_atomics=no,timestamps=no,"
                "f16_subnormals=no,f16_products=no,round_to_nearest=no,no_distribution=no"},
    {"adreno", MOBILE ",local_total=1024,binding_bytes=128M,subgroup_size=128,f16_subnormals=no,f16_products=no"},
    {"mali", MOBILE ",local_total=512,subgroup_size=16"},
    {0},
};

typedef enum { SWITCH, COUNT, BYTES, VERSION, MATRIX } value_kind;

static const struct {
    const char *name;
    value_kind kind;
    int64_t least, most;
    bool power_of_two;
} keys[LIMIT_FEATURES] = {
    [LIMIT_LOCAL_TOTAL] = {"local_total", COUNT, 1, INT32_MAX},
    [LIMIT_LOCAL_X] = {"local_x", COUNT, 1, INT32_MAX},
    [LIMIT_LOCAL_Y] = {"local_y", COUNT, 1, INT32_MAX},
    [LIMIT_LOCAL_Z] = {"local_z", COUNT, 1, INT32_MAX},
    [LIMIT_GROUPS] = {"groups", COUNT, 1, UINT32_MAX},
    [LIMIT_SHARED_BYTES] = {"shared_bytes", BYTES, 0, INT32_MAX},
    [LIMIT_PUSH_BYTES] = {"push_bytes", BYTES, 0, INT32_MAX},
    [LIMIT_BINDINGS] = {"bindings", COUNT, 1, INT32_MAX},
    [LIMIT_BINDING_BYTES] = {"binding_bytes", BYTES, 1 << 20, INT64_MAX},
    [LIMIT_BUFFER_BYTES] = {"buffer_bytes", BYTES, 1 << 20, INT64_MAX},
    [LIMIT_MEMORY_BYTES] = {"memory_bytes", BYTES, 1 << 20, INT64_MAX},
    [LIMIT_OFFSET_ALIGNMENT] = {"offset_alignment", BYTES, 1, 256, .power_of_two = true},
    [LIMIT_SUBGROUP_SIZE] = {"subgroup_size", COUNT, 4, 128, .power_of_two = true},
    [LIMIT_SPIRV_VERSION] = {"spirv_version", VERSION},
    [LIMIT_MATRIX] = {"matrix", MATRIX},
    [LIMIT_EMBEDDED] = {"embedded", SWITCH},
};

/* Returns -1 for an unknown name. Otherwise it sets `spelled`. */
static int find_key(const char *name, const char **spelled, GError **error)
{
    const char *names[LIMIT_COUNT + 1] = {0};
    int numbers[LIMIT_COUNT], count = 0;
    for (; count < LIMIT_FEATURES; count++) {
        names[count] = keys[count].name;
        numbers[count] = count;
    }
    for (int bit = 0; dev_feature_names[bit]; bit++, count++) {
        names[count] = dev_feature_names[bit];
        numbers[count] = LIMIT_FEATURES + bit;
    }
    for (int bit = 0; dev_habit_names[bit]; bit++, count++) {
        names[count] = dev_habit_names[bit];
        numbers[count] = LIMIT_HABITS + bit;
    }
    int index = text_choose("limit", name, names, error);
    if (index < 0)
        return -1;
    *spelled = names[index];
    return numbers[index];
}

static bool read_number(limit_key key, const char *text, uint64_t *value, GError **error)
{
    static const char units[] = "KMG";
    const char *name = keys[key].name;
    g_autofree char *digits = g_strdup(text);
    unsigned shift = 0;
    if (keys[key].kind == BYTES) {
        if (!g_regex_match_simple("^\\d+ ?([KMG](iB)?)?$", text, G_REGEX_CASELESS, 0))
            return fail(error, ERROR_INPUT, "%s is a size such as 16384, 16K or 128M, not '%s'", name, text);
        char *unit = digits + strspn(digits, "0123456789 ");
        shift = *unit ? 10 * (1 + strchr(units, g_ascii_toupper(*unit)) - units) : 0;
        *unit = '\0';
    }
    int64_t number = 0, least = keys[key].least, most = keys[key].most;
    if (!text_integer(name, g_strchomp(digits), shift ? 0 : least, most >> shift, &number, error))
        return false;
    *value = (uint64_t)number << shift;
    if (*value < (uint64_t)least)
        return fail(error, ERROR_INPUT, "%s must be at least %s, not %s", name, text_bytes((double)least).text, text);
    return !keys[key].power_of_two || !(*value & (*value - 1)) ||
           fail(error, ERROR_INPUT, "%s must be a power of two, not %s", name, text);
}

static bool read_version(const char *text, uint64_t *value, GError **error)
{
    int minor = text_choose("version of SPIR-V", text, (const char *const[]){"1.3", "1.4", "1.5", "1.6", NULL}, error);
    *value = SPIRV_1_3 + minor * (SPIRV_1_4 - SPIRV_1_3);
    return minor >= 0;
}

static bool read_matrix(const char *text, uint64_t *value, GError **error)
{
    if (!g_regex_match_simple("^[1-9]\\d{0,2}(x[1-9]\\d{0,2}){2}$", text, 0, 0))
        return fail(error, ERROR_INPUT, "matrix is M, N and K, as in 8x16x16, not '%s'", text);
    g_auto(GStrv) sides = g_strsplit(text, "x", -1);
    for (int side = 0; side < 3; side++)
        *value |= g_ascii_strtoull(sides[side], NULL, 10) << 16 * side;
    return true;
}

static bool read_switch(const char *name, const char *text, uint64_t *value, GError **error)
{
    bool on = false;
    bool valid = text_boolean(name, text, &on, error);
    *value = on;
    return valid;
}

static bool set(dev_restriction *r, const char *name, const char *text, bool from_profile, GError **error)
{
    int key = find_key(name, &name, error);
    if (key < 0)
        return false;
    value_kind kind = key < LIMIT_FEATURES ? keys[key].kind : SWITCH;
    limit_setting s = {.from_profile = from_profile};
    bool valid = kind == SWITCH    ? read_switch(name, text, &s.value, error)
                 : kind == VERSION ? read_version(text, &s.value, error)
                 : kind == MATRIX  ? read_matrix(text, &s.value, error)
                                   : read_number(key, text, &s.value, error);
    if (!valid)
        return false;
    if (kind == COUNT || kind == BYTES)
        g_snprintf(s.text, sizeof s.text, "%s=%" G_GUINT64_FORMAT, name, s.value);
    else
        g_snprintf(s.text, sizeof s.text, "%s=%s", name, kind != SWITCH ? text : s.value ? "yes" : "no");
    r->settings[key] = s;
    return true;
}

static bool read_pair(dev_restriction *r, const char *pair, bool from_profile, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(pair, "=", 2);
    return set(r, g_strstrip(sides[0]), g_strstrip(sides[1]), from_profile, error);
}

static void add_to_text(dev_restriction *r, const char *item)
{
    g_strlcat(r->text, *r->text ? "," : "", sizeof r->text);
    g_strlcat(r->text, item, sizeof r->text);
}

static bool read_profile(dev_restriction *r, const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(limit_profiles)];
    for (size_t i = 0; i < G_N_ELEMENTS(limit_profiles); i++)
        names[i] = limit_profiles[i].name;
    int index = text_choose("profile", name, names, error);
    if (index < 0)
        return false;
    add_to_text(r, names[index]);
    g_auto(GStrv) pairs = g_strsplit(limit_profiles[index].settings, ",", -1);
    for (char **pair = pairs; *pair; pair++)
        if (!read_pair(r, *pair, true, error))
            return false;
    return true;
}

static bool read_file(dev_restriction *r, const char *path, GError **error)
{
    g_autofree char *text = file_read(path, NULL, error);
    g_autoptr(GArray) sections = text ? ini_parse(text + text_mark_length(text), path, error) : NULL;
    if (!sections)
        return false;
    const ini_section *section = sections->len == 1 ? ini_section_at(sections, 0) : NULL;
    if (!section || !g_str_equal(section->name, "limits") || !section->entries->len)
        return fail(error, ERROR_INPUT, "%s must have one section, [limits], with at least one setting", path);
    const ini_entry *profile = ini_find(section, "profile");
    if (profile && !read_profile(r, profile->value, error)) {
        g_prefix_error(error, "%s:%d: ", path, profile->line);
        return false;
    }
    for (size_t i = 0; i < section->entries->len; i++) {
        const ini_entry *entry = ini_entry_at(section, i);
        if (entry != profile && !set(r, entry->key, entry->value, false, error)) {
            g_prefix_error(error, "%s:%d: ", path, entry->line);
            return false;
        }
    }
    return true;
}

static bool read_item(dev_restriction *r, const char *item, GError **error)
{
    if (!*item)
        return fail(error, ERROR_INPUT, "an item is empty");
    if (strchr(item, '/') || g_str_has_suffix(item, ".ini"))
        return read_file(r, item, error);
    if (strchr(item, '='))
        return read_pair(r, item, false, error);
    if (find_key(item, &(const char *){NULL}, NULL) >= 0)
        return fail(error, ERROR_INPUT, "%s needs a value, as in %s=VALUE", item, item);
    return read_profile(r, item, error);
}

bool dev_restriction_read(dev_restriction *r, const char *text, GError **error)
{
    *r = (dev_restriction){0};
    g_auto(GStrv) items = g_strsplit(*text ? text : " ", ",", -1);
    for (char **item = items; *item; item++)
        if (!read_item(r, g_strstrip(*item), error)) {
            g_prefix_error(error, "--limits: ");
            return false;
        }
    for (const limit_setting *s = r->settings; s < r->settings + LIMIT_COUNT; s++)
        if (*s->text && !s->from_profile)
            add_to_text(r, s->text);
    return strlen(r->text) + 1 < sizeof r->text || fail(error, ERROR_INPUT, "--limits has too many items");
}
