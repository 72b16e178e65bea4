#include "cli/completion/completion.h"

/* Bash splits --for=fp into three words. Each helper sees the caller's `current`. */
static const char preamble[] =
    "# Completion for bash, written by `stackready completion bash`.\n"
    "_stackready_words() {\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$1\" -- \"$current\")\n"
    "}\n\n"
    "_stackready_list() {\n"
    "    local last=${current##*,}\n"
    "    mapfile -t COMPREPLY < <(compgen -P \"${current%\"$last\"}\" -W \"$1\" -- \"$last\")\n"
    "}\n\n"
    "_stackready() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command=${COMP_WORDS[1]}\n"
    "    COMPREPLY=()\n"
    "    if [[ $current == \"=\" ]]; then\n"
    "        current=\n"
    "    elif [[ $previous == \"=\" ]]; then\n"
    "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    ((COMP_CWORD > 1)) || command=help\n"
    "    case $command,$previous,$current in\n";

static void append_action(struct completion_value value, struct text *out)
{
    if (value.kind == VALUE_PATH)
        text_append(out, " compopt -o default");
    else if (value.words)
        text_format(out, " _stackready_%s '%s'", value.kind == VALUE_WORD ? "words" : "list",
                    value.words);
    text_append(out, " ;;\n");
}

static void append_command(const struct completion_command *entry, struct text *out)
{
    const char *name = entry->command->name;
    SCOPED_TEXT(options);
    VECTOR_EACH(option, &entry->options) {
        text_format(&options, "--%s ", option->spec->name);
        if (option->value.kind == VALUE_NONE)
            continue;
        text_format(out, "    %s,--%s,*", name, option->spec->name);
        if (option->spec->letter)
            text_format(out, " | %s,-%c,*", name, option->spec->letter);
        text_append_char(out, ')');
        append_action(option->value, out);
    }
    text_format(out, "    %s,*,-*) _stackready_words '%s--help' ;;\n", name, text_string(&options));
    text_format(out, "    %s,*)", name);
    append_action(entry->operand, out);
}

void completion_bash(const completion_list *commands, struct text *out)
{
    text_append(out, preamble);
    VECTOR_EACH(entry, commands)
        append_command(entry, out);
    text_append(out, "    help,*) _stackready_words '");
    VECTOR_EACH(entry, commands)
        text_format(out, "%s ", entry->command->name);
    text_append(out, "help --help --version' ;;\n"
                     "    esac\n"
                     "}\n\n"
                     "complete -F _stackready stackready\n");
}
