/* Command lines as words, and words as flags. */
#include <string.h>

#include "buildargs/reader.h"

static const char blanks[] = " \t\n\r";

/* Each copier takes `*in` past what it reads and `*out` past what it writes. */
static bool copy_single_quoted(const char **in, char **out)
{
    const char *end = strchr(*in, '\'');
    if (!end)
        return false;
    *out = mempcpy(*out, *in, (size_t)(end - *in));
    *in = end + 1;
    return true;
}

static bool copy_double_quoted(const char **in, char **out)
{
    const char *at = *in;
    for (; *at != '"'; at++) {
        if (!*at)
            return false;
        if (at[0] == '\\' && at[1] == '\n') {
            at++;
            continue;
        }
        if (at[0] == '\\' && at[1] && strchr("$`\"\\", at[1]))
            at++;
        *(*out)++ = *at;
    }
    *in = at + 1;
    return true;
}

static bool copy_posix_word(const char **in, char **out)
{
    for (;;) {
        const size_t plain = strcspn(*in, " \t\n\r'\"\\");
        *out = mempcpy(*out, *in, plain);
        *in += plain;
        const char special = **in;
        if (special != '\'' && special != '"' && special != '\\')
            return true;
        (*in)++;
        if (special == '\'' && !copy_single_quoted(in, out))
            return false;
        if (special == '"' && !copy_double_quoted(in, out))
            return false;
        if (special == '\\' && **in) {
            if (**in != '\n')
                *(*out)++ = **in;
            (*in)++;
        }
    }
}

bool shell_split(struct arena *arena, const char *line, string_list *words)
{
    char *out = arena_buffer(arena, strlen(line) + 1);
    for (;;) {
        line += strspn(line, blanks);
        if (line[0] == '\\' && line[1] == '\n') {
            line += 2;
            continue;
        }
        if (!*line)
            return true;
        const char *word = out;
        if (!copy_posix_word(&line, &out))
            return false;
        *out++ = '\0';
        VECTOR_PUSH(arena, words, word);
    }
}

void flags_add_line(struct arena *arena, flag_list *flags, const char *line,
                    struct build_flag model)
{
    string_list words = {0};
    if (!shell_split(arena, line, &words)) {
        model.text = arena_string(arena, line);
        model.source = FLAG_UNRESOLVED;
        VECTOR_PUSH(arena, flags, model);
        return;
    }
    VECTOR_EACH(word, &words) {
        model.text = *word;
        VECTOR_PUSH(arena, flags, model);
    }
}

void flags_add_all(struct arena *arena, flag_list *flags, const flag_list *more)
{
    const size_t count = more->count;
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(arena, flags, more->items[i]);
}
