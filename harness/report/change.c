#include "report/change.h"

#include <math.h>

#include "report/document.h"

const char *const change_names[] = {"same", "faster", "slower", "too noisy", NULL};

/* A median's interval knows nothing of where memory lay or how warm the chip was, which differ between runs. */
static const double MARGIN = 0.02, GPU_SCATTER = 0.005, CPU_SCATTER = 0.2;

/* Without CPU time, nothing tells how busy a shared machine was. */
static const double BLIND_CPU_SCATTER = 0.5;

change change_judge(change_ratio ratio, double threshold)
{
    double margin = 1 + MIN(MARGIN, threshold);
    if (ratio.low > margin)
        return CHANGE_SLOWER;
    if (ratio.high < 1 / margin)
        return CHANGE_FASTER;
    return ratio.high <= 1 + threshold && ratio.low >= 1 / (1 + threshold) ? CHANGE_SAME : CHANGE_NOISY;
}

change_ratio change_read(const json_t *result, const char *name)
{
    g_autofree char *low = g_strconcat(name, "_low", NULL);
    g_autofree char *high = g_strconcat(name, "_high", NULL);
    double value = document_get_number(result, name);
    return (change_ratio){value, fmin(value, document_get_number(result, low)),
                          fmax(value, document_get_number(result, high))};
}

/* The two runs err independently, so their relative errors add in squares. */
static change_ratio quotient(const json_t *before, const json_t *after, const char *name, double scatter)
{
    change_ratio old = change_read(before, name), new = change_read(after, name);
    double value = new.value / old.value;
    double down = hypot(hypot(log(new.value / new.low), log(old.high / old.value)), scatter);
    double up = hypot(hypot(log(new.high / new.value), log(old.value / old.low)), scatter);
    return (change_ratio){value, value * exp(-down), value * exp(up)};
}

change_ratio change_between(const json_t *before, const json_t *after, change_setting setting)
{
    if (setting == CHANGE_SAME_CPU) {
        change_ratio cpu = quotient(before, after, "cpu_seconds", CPU_SCATTER);
        return cpu.value > 0 ? cpu : quotient(before, after, "seconds", BLIND_CPU_SCATTER);
    }
    change_ratio raw = quotient(before, after, "seconds", GPU_SCATTER);
    change_ratio scaled = quotient(before, after, "yardsticks", GPU_SCATTER);
    if (setting == CHANGE_OTHER_DEVICE || !(scaled.value > 0))
        return raw;
    /* A GPU's clock moves its arithmetic and not its memory, so the truth lies between the two. */
    return (change_ratio){raw.value, MIN(raw.low, scaled.value), MAX(raw.high, scaled.value)};
}
