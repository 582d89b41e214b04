#include "base/text.h"
#include "cli/cli.h"
#include "report/document.h"

static void print_device(FILE *out, const dev_info *d)
{
    const dev_limits *l = &d->limits;
    fprintf(out, "%-10s%s (%s)\n", d->id, d->name, dev_kind_names[d->kind]);
    fprintf(out, "          driver    %s, %s\n", d->driver, d->driver_version);
    fprintf(out, "          memory    %s, up to %s a binding, %s shared in a workgroup of up to %u\n",
            text_bytes((double)l->memory_bytes).text, text_bytes((double)l->binding_bytes).text,
            text_bytes(l->shared_bytes).text, l->local_total);
    if (l->subgroup_min != l->subgroup_max)
        fprintf(out, "          subgroup  %u (%u to %u)\n", l->subgroup_size, l->subgroup_min, l->subgroup_max);
    else if (l->subgroup_size)
        fprintf(out, "          subgroup  %u\n", l->subgroup_size);
    if (l->matrix_size)
        fprintf(out, "          matrices  %u x %u x %u\n", l->matrix_size, l->matrix_size, l->matrix_size);
    if (l->loop_iterations)
        fprintf(out, "          loops     stop after %u iterations in all\n", l->loop_iterations);
    fputs("          features ", out);
    for (int i = 0; dev_feature_names[i]; i++)
        if (d->features >> i & 1)
            fprintf(out, " %s", dev_feature_names[i]);
    fputs(d->features ? "\n" : " none\n", out);
}

static cli_exit run(char **operands G_GNUC_UNUSED, GError **error)
{
    g_autofree cli_device_set *chosen = g_new(cli_device_set, 1);
    if (!cli_choose_devices(chosen, true, error))
        return cli_error();
    g_autoptr(json_t) document = document_new("devices", cli_command_line(), 0);
    json_t *devices = json_object_get(document, "devices");
    for (size_t i = 0; i < chosen->count; i++) {
        print_device(cli_out(), &chosen->devices[i]);
        json_array_append_new(devices, document_device(&chosen->devices[i]));
    }
    if (chosen->cpu) {
        fputs("cpu       the oracle\n", cli_out());
        json_array_append_new(devices, document_device(NULL));
    }
    for (int api = 0; api < DEV_API_COUNT; api++)
        if (*chosen->missing[api])
            cli_note("no %s device: %s", dev_api_names[api], chosen->missing[api]);
    return !cli_json_option || document_write(document, NULL, NULL, cli_json_option, error) ? EXIT_HELD : cli_error();
}

const cli_command cli_devices = {
    .name = "devices",
    .summary = "Show the devices, with their drivers, limits and features",
    .example = "assay devices --device vulkan",
    .run = run,
};
