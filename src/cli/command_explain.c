#include "cli/cli.h"
#include "stackready/report/rulebook.h"

static enum exit_status run(const struct invocation *invocation)
{
    const struct rule_set *set = cli_rules(invocation);
    if (!set)
        return EXIT_TROUBLE;
    const char *id = invocation->operands.items[0];
    const struct rule *rule = rules_find(set, id);
    if (!rule) {
        const char *nearest = rules_nearest(set, id);
        return nearest ? cli_fail("unknown rule '%s'; did you mean '%s'?", id, nearest)
                       : cli_fail("unknown rule '%s'; see: stackready rules", id);
    }
    SCOPED_TEXT(out);
    if (invocation->format == FORMAT_JSON)
        rulebook_explain_json(rule, &out);
    else
        rulebook_explain(rule, cli_colour(invocation), &out);
    return cli_emit(invocation, &out, EXIT_PASSED);
}

const struct command command_explain = {
    .name = "explain",
    .rank = 91,
    .operands = "RULE",
    .summary = "explain one rule, with its fixes",
    .description = "Say why a rule's finding matters, and show its fix for each build system. A\n"
                   "report gives the rule in brackets, as in warning[thumb-frames].\n",
    .examples = "  stackready explain frame-pointer-missing\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = TAKES_OUTPUT | TAKES(RULES) | TAKES_SETTINGS,
    .run = run,
};
