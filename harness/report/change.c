#include "report/change.h"

#include <math.h>

/* A median's interval knows nothing of where memory lay or how warm the chip was, which differ between runs. */
static const double MARGIN = 0.02, GPU_SCATTER = 0.005, CPU_SCATTER = 0.2;

/* Without CPU time, nothing tells how busy a shared machine was. */
static const double BLIND_CPU_SCATTER = 0.5;

result_change change_judge(interval ratio, double threshold)
{
    double margin = 1 + MIN(MARGIN, threshold);
    if (ratio.low > margin)
        return CHANGE_SLOWER;
    if (ratio.high < 1 / margin)
        return CHANGE_FASTER;
    return ratio.high <= 1 + threshold && ratio.low >= 1 / (1 + threshold) ? CHANGE_SAME : CHANGE_NOISY;
}

/* The two runs err independently, so their relative errors add in squares. */
static interval quotient(interval old, interval new, double scatter)
{
    double value = new.value / old.value;
    double down = hypot(hypot(log(new.value / new.low), log(old.high / old.value)), scatter);
    double up = hypot(hypot(log(new.high / new.value), log(old.value / old.low)), scatter);
    return (interval){.value = value, .low = value * exp(-down), .high = value * exp(up)};
}

interval change_between(const result_timing *before, const result_timing *after, change_setting setting)
{
    if (setting == CHANGE_SAME_CPU && before->cpu_seconds.value > 0 && after->cpu_seconds.value > 0)
        return quotient(before->cpu_seconds, after->cpu_seconds, CPU_SCATTER);
    if (setting == CHANGE_SAME_CPU)
        return quotient(before->seconds, after->seconds, BLIND_CPU_SCATTER);
    interval raw = quotient(before->seconds, after->seconds, GPU_SCATTER);
    if (setting == CHANGE_OTHER_DEVICE || !(before->yardsticks.value > 0 && after->yardsticks.value > 0))
        return raw;
    /* A GPU's clock moves its arithmetic and not its memory, so the truth lies between the two. */
    double scaled = after->yardsticks.value / before->yardsticks.value;
    return (interval){.value = raw.value, .low = MIN(raw.low, scaled), .high = MAX(raw.high, scaled)};
}
