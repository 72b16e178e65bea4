#include "cli/completion/completion.h"

/* Fish's own test for a subcommand would take the folder in `check rules` for one. */
static const char preamble[] =
    "# Completion for fish, written by `stackready completion fish`.\n"
    "function __stackready_is\n"
    "    set -l words (commandline -opc) ''\n"
    "    contains -- $words[2] $argv\n"
    "end\n\n"
    "function __stackready_list\n"
    "    set -l done (commandline -ct | string replace -r -- '^--[^=]*=' '' |\n"
    "        string match -r -- '^.*,')\n"
    "    printf '%s\\n' \"$done\"$argv\n"
    "end\n\n"
    "complete -c stackready -f\n"
    "complete -c stackready -l help -d 'describe the command'\n"
    "complete -c stackready -n \"__stackready_is ''\" -l version -d 'print the version'\n"
    "complete -c stackready -n \"__stackready_is ''\" -a help -d 'describe a command'\n";

static void end_with_description(const char *description, struct text *out)
{
    text_append(out, " -d ");
    text_append_shell_word(out, description);
    text_append_char(out, '\n');
}

static void start_line(const char *command, struct completion_value value, struct text *out)
{
    text_format(out, "complete -c stackready -n '__stackready_is %s'", command);
    if (value.kind == VALUE_PATH)
        text_append(out, " -F");
    else if (value.kind == VALUE_WORD)
        text_format(out, " -a '%s'", value.words);
    else if (value.kind == VALUE_WORD_LIST)
        text_format(out, " -a '(__stackready_list %s)'", value.words);
}

static void append_command(const struct completion_command *entry, struct text *out)
{
    const char *name = entry->command->name;
    text_format(out, "\ncomplete -c stackready -n \"__stackready_is '' help\" -a %s", name);
    end_with_description(entry->command->summary, out);
    VECTOR_EACH(option, &entry->options) {
        start_line(name, option->value, out);
        text_format(out, " -l %s", option->spec->name);
        if (option->spec->letter)
            text_format(out, " -s %c", option->spec->letter);
        if (option->value.kind != VALUE_NONE)
            text_append(out, option->value.kind == VALUE_PATH ? " -r" : " -x");
        end_with_description(option->spec->help, out);
    }
    if (entry->operand.kind != VALUE_NONE) {
        start_line(name, entry->operand, out);
        text_append_char(out, '\n');
    }
}

void completion_fish(const completion_list *commands, struct text *out)
{
    text_append(out, preamble);
    VECTOR_EACH(entry, commands)
        append_command(entry, out);
}
