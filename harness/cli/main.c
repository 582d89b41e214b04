#include "cli/cli.h"
#include "config.h"

#define DECLARE(name) extern const cli_command cli_##name;
#define ADDRESS(name) &cli_##name,
ASSAY_COMMANDS(DECLARE)

int main(int argc, char **argv)
{
    static const cli_command *const commands[] = {ASSAY_COMMANDS(ADDRESS) NULL};
    static const cli_program program = {
        .name = "assay",
        .purpose = "judges, times and runs the GPU kernels of language models",
        .device_help =
            "One of all, cpu, vulkan, opencl, gles and webgpu, then :INDEX or :PART-OF-NAME; a list requires each",
    };
    return cli_main(&program, commands, argc, argv);
}
