#include "interpreter.h"

bool interpreter_agrees(interpreter *python, interpreter_answer answer, GError **error)
{
    if (answer == ANSWER_DONE)
        return true;
    if (answer == ANSWER_DECLINED)
        return fail(error, ERROR_UNSUPPORTED, "%s", python->hooks.explain());
    g_free(python->explanation);
    python->explanation = g_strdup(python->hooks.explain());
    python->failure = answer;
    return fail(error, ERROR_DEVICE, "%s", python->explanation);
}

void interpreter_forget_failure(interpreter *python)
{
    g_clear_pointer(&python->explanation, g_free);
    python->failure = ANSWER_DONE;
}
