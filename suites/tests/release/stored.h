/* The files that the release wrote, in suites/release. These tests use assay only as a user can. */
#pragma once

#include <jansson.h>

#include "support.h"

/* Copies own/ and written/ into the scratch folder, and gives assay an empty cache there. On a machine with a GPU it
 * also leaves only Lavapipe and PoCL in sight, as the release had them. */
void stored_copy(void);

/* These last as long as the test. */
json_t *stored_json(const char *name);  /* the release's, under written/ */
json_t *present_json(const char *path); /* in the scratch folder */

/* A string field, which must exist. */
const char *stored_text(const json_t *object, const char *key);

json_t *stored_first(const json_t *document, const char *key);

/* The release exited 0 although a kernel that the command names, own/refused.ini, had no judged case. That result was
 * wrong, and is now this one. */
enum { STORED_GAP = 3 };

/* Runs the command that wrote this document, with the present assay, and returns what that writes in its place. */
json_t *stored_run_again(const char *name, int status);

/* Fails unless every value of `released` is in `present`, in the same place. Objects may have gained fields. */
void stored_assert_kept(json_t *released, json_t *present, const char *place);
