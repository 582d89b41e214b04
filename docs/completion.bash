#!/usr/bin/env bash
# Bash completion for assay. Commands, options, ops and kernels come from the program itself.

_assay() {
    local assay=$1 word=$2 previous=$3 words=
    if [ "$COMP_CWORD" -eq 1 ]; then
        words=$("$assay" --help | awk '/^  [a-z]/ { print $1 }')
    elif [[ $word == -* ]]; then
        words=$("$assay" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE '^ +(-., +)?--[a-z-]+' | grep -oE -e '--.*')
    else
        case $previous in
        --op | list | new) words=$("$assay" list | awk '/^[a-z]/ { print $1 }') ;;
        --kernel) words=$("$assay" list | sed -n 's/^ *kernels://p') ;;
        --device | -d) words='all cpu vulkan opencl gles webgpu cuda' ;;
        --limits) words='minimum adreno mali' ;;
        --suite) words='smoke full driver' ;;
        --subgroup-size) words='8 16 32 64 32,64' ;;
        --lang) words='glsl opencl wgsl cuda' ;;
        --quantize) words='q4_0 q8_0 i8' ;;
        --cache) words='f32 f16' ;;
        --overlap) words='on off' ;;
        --activations) words='f32 q8' ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# With no match, file names are offered.
complete -o default -F _assay assay
