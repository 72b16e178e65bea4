#include "rules/logic.h"

/* `inside` is FACT, or FACT|SINGULAR|PLURAL. */
static bool parse_placeholder(const struct rule_parser *parser, const struct node *node,
                              char *inside, struct piece *piece)
{
    piece->fact = parser_fact(parser, node, strsep(&inside, "|"));
    if (piece->fact == FACT_TOTAL || !inside)
        return piece->fact != FACT_TOTAL;
    piece->singular = strsep(&inside, "|");
    piece->text = inside;
    if (!inside || strchr(inside, '|') || fact_specs[piece->fact].type != FACT_TYPE_COUNT)
        return node_error(node, parser->error,
                          "a choice of words takes a count and two forms: {COUNT|one|many}");
    return true;
}

bool wording_parse(const struct rule_parser *parser, const struct node *node, wording *pieces)
{
    const char *at = "";
    if (!node_text(node, &at, parser->error))
        return false;
    while (*at) {
        struct piece piece = {0};
        const size_t plain = strcspn(at, "{}");
        const char *close = plain ? NULL : strchr(at, '}');
        if (plain || at[0] == at[1]) {
            piece.text = arena_substring(parser->arena, at, plain ? plain : 1);
            at += plain ? plain : 2;
        } else if (close && close != at) {
            char *inside = arena_substring(parser->arena, at + 1, (size_t)(close - at) - 1);
            if (!parse_placeholder(parser, node, inside, &piece))
                return false;
            at = close + 1;
        } else {
            return node_error(node, parser->error, "a lone '%c'; double it to print it", *at);
        }
        VECTOR_PUSH(parser->arena, pieces, piece);
    }
    return true;
}

bool wording_is_complete(const wording *pieces, const struct facts *facts)
{
    VECTOR_EACH(piece, pieces) {
        if (!piece->text && !facts_known(facts, piece->fact))
            return false;
    }
    return pieces->count > 0;
}

const char *wording_fill(struct arena *arena, const wording *pieces, const struct facts *facts)
{
    SCOPED_TEXT(filled);
    VECTOR_EACH(piece, pieces) {
        if (piece->singular && facts && facts_number(facts, piece->fact) == 1)
            text_append_lines(&filled, piece->singular);
        else if (piece->text)
            text_append_lines(&filled, piece->text);
        else if (!facts)
            text_format(&filled, "<%s>", fact_specs[piece->fact].name);
        else if (facts_known(facts, piece->fact))
            facts_print(facts, piece->fact, &filled);
        else
            text_append(&filled, "(unknown)");
    }
    while (filled.length && filled.data[filled.length - 1] == '\n')
        text_truncate(&filled, filled.length - 1);
    return arena_string(arena, text_string(&filled));
}

const char *wording_outline(struct arena *arena, const wording *pieces)
{
    return wording_fill(arena, pieces, NULL);
}
