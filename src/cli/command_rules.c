#include "cli/cli.h"
#include "stackready/report/rulebook.h"

static enum exit_status run(const struct invocation *invocation)
{
    const struct rule_set *set = cli_rules(invocation);
    if (!set)
        return EXIT_TROUBLE;
    SCOPED_TEXT(out);
    if (invocation->format == FORMAT_JSON)
        rulebook_json(set, &out);
    else if (invocation->format == FORMAT_MARKDOWN)
        rulebook_markdown(set, &out);
    else
        rulebook_list(set, cli_colour(invocation), &out);
    return cli_emit(invocation, &out, EXIT_PASSED);
}

const struct command command_rules = {
    .name = "rules",
    .rank = 90,
    .operands = "",
    .summary = "list the rules",
    .description = "List the built-in rules and your own. As Markdown or JSON, the list has each\n"
                   "rule whole, and the facts that a rule can test.\n",
    .examples = "  stackready rules\n"
                "  stackready rules --rules ci/rules --format markdown\n",
    .options = TAKES_OUTPUT | TAKES(RULES) | TAKES_SETTINGS,
    .formats = TERM_BIT(FORMAT_MARKDOWN),
    .run = run,
};
