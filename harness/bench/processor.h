/* Which CPU this is, since a software device's speed is that CPU's. */
#pragma once

/* The name of the first processor in a text like that of /proc/cpuinfo, for g_free(): "AMD EPYC (cpu family 25,
 * model 1)". A virtual machine may give many generations one name, and ARM gives none, so the numbers follow. */
char *processor_name_in(const char *cpuinfo);

/* The same for this machine. */
char *processor_name(void);
