#include "model/load/loader.h"

loader_quote loader_printable(const char *text, size_t length)
{
    loader_quote quote = {0};
    for (size_t i = 0; i < MIN(length, sizeof quote.text - 1); i++)
        quote.text[i] = g_ascii_isprint(text[i]) ? text[i] : '?';
    return quote;
}
