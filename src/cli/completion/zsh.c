#include "cli/completion/completion.h"

/* Inside a specification for _arguments, brackets and colons are syntax. */
static void append_label(struct text *spec, const char *label)
{
    for (; *label; label++) {
        if (strchr("[]:\\", *label))
            text_append_char(spec, '\\');
        text_append_char(spec, *label);
    }
}

static void append_value(struct text *spec, const char *label, struct completion_value value)
{
    text_append_char(spec, ':');
    append_label(spec, label);
    if (value.kind == VALUE_WORD)
        text_format(spec, ":(%s)", value.words);
    else if (value.kind == VALUE_WORD_LIST)
        text_format(spec, ":_values -s , value %s", value.words);
    else
        text_append(spec, value.kind == VALUE_PATH ? ":_files" : ": ");
}

static void append_argument(struct text *out, const struct text *spec)
{
    text_append(out, " \\\n            ");
    text_append_shell_word(out, text_string(spec));
}

static void append_option(const struct completion_option *option, bool by_letter, struct text *out)
{
    const bool has_value = option->value.kind != VALUE_NONE;
    SCOPED_TEXT(spec);
    if (by_letter)
        text_format(&spec, "*-%c%s[", option->spec->letter, has_value ? "+" : "");
    else
        text_format(&spec, "*--%s%s[", option->spec->name, has_value ? "=" : "");
    append_label(&spec, option->spec->help);
    text_append_char(&spec, ']');
    if (has_value)
        append_value(&spec, option->spec->value, option->value);
    append_argument(out, &spec);
}

static void append_command(const struct completion_command *entry, struct text *out)
{
    text_format(out, "    %s)\n        _arguments -S '--help[describe this command]'",
                entry->command->name);
    VECTOR_EACH(option, &entry->options) {
        append_option(option, false, out);
        if (option->spec->letter)
            append_option(option, true, out);
    }
    if (entry->operand.kind != VALUE_NONE) {
        SCOPED_TEXT(spec);
        text_append(&spec, entry->command->most_operands > 1 ? "*" : "1");
        append_value(&spec, entry->command->operands, entry->operand);
        append_argument(out, &spec);
    }
    text_append(out, "\n        ;;\n");
}

void completion_zsh(const completion_list *commands, struct text *out)
{
    text_append(out, "#compdef stackready\n"
                     "# Completion for zsh, written by `stackready completion zsh`.\n"
                     "_stackready() {\n"
                     "    local -a subcommands=(\n");
    VECTOR_EACH(entry, commands) {
        SCOPED_TEXT(item);
        text_format(&item, "%s:%s", entry->command->name, entry->command->summary);
        text_append(out, "        ");
        text_append_shell_word(out, text_string(&item));
        text_append_char(out, '\n');
    }
    text_append(out, "        'help:describe a command' '--help:list the commands'\n"
                     "        '--version:print the version'\n"
                     "    )\n"
                     "    if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
                     "        _describe command subcommands\n"
                     "        return\n"
                     "    fi\n"
                     "    shift words\n"
                     "    ((CURRENT--))\n"
                     "    case $words[1] in\n");
    VECTOR_EACH(entry, commands)
        append_command(entry, out);
    text_append(out, "    esac\n"
                     "}\n\n"
                     "# The file is either loaded from fpath or sourced.\n"
                     "if [[ $funcstack[1] == _stackready ]]; then\n"
                     "    _stackready \"$@\"\n"
                     "else\n"
                     "    compdef _stackready stackready\n"
                     "fi\n");
}
