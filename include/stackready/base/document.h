/* A YAML document as a tree whose nodes know their lines. Errors read "FILE:LINE: cause". */
#pragma once

#include "stackready/base/error.h"
#include "stackready/base/lists.h"
#include "stackready/base/text.h"

#define DOCUMENT_DEPTH_LIMIT 32
#define DOCUMENT_NODE_LIMIT 1000000

enum node_kind {
    NODE_EMPTY,
    NODE_TEXT,
    NODE_LIST,
    NODE_MAP,
};

struct node {
    enum node_kind kind;
    struct location origin; /* of its key, if it has one */
    const char *key;        /* for a value in a map */
    const char *text;
    VECTOR(struct node) children;
    size_t size; /* in nodes, itself included */
};

/* Refuses duplicate keys and a second document. */
const struct node *document_parse(struct arena *arena, const char *path, const char *text,
                                  struct error *error);
const struct node *document_read(struct arena *arena, const char *path, struct error *error);

/* Returns false. */
bool node_error(const struct node *node, struct error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);
const struct node *node_child(const struct node *map, const char *key);

/* A list's items; nothing for NULL or an empty node; or else the node alone. */
size_t node_item_count(const struct node *node);
const struct node *node_item(const struct node *node, size_t index);

/* The index of `name` in `names`; or -1, with an error that suggests one. `what` names the kind. */
int node_choose(const struct node *node, const char *what, const char *name,
                const char *const *names, size_t count, struct error *error);
/* Checks that the node is a map, and that it has no key but these. */
bool node_has_only(const struct node *node, const char *const *keys, size_t count,
                   struct error *error);

/* Checks that the key `version`, if it is there, names a format up to `latest`. */
bool node_has_version(const struct node *root, unsigned latest, struct error *error);

/* These leave the result alone for a NULL node. */
bool node_text(const struct node *node, const char **text, struct error *error);
bool node_number(const struct node *node, double *number, struct error *error);
bool node_flag(const struct node *node, bool *flag, struct error *error);
/* Appends one text, or a list of them. */
bool node_texts(struct arena *arena, const struct node *node, string_list *texts,
                struct error *error);
/* One of `names`, as its index. */
bool node_choice(const struct node *node, const char *const *names, size_t count, int *choice,
                 struct error *error);
/* One or a list of `names`, as a bit for each index. */
bool node_choices(const struct node *node, const char *const *names, size_t count, uint32_t *set,
                  struct error *error);

/* Appends `string`, made printable, as a YAML value that is quoted only where it must be. */
void document_append_text(struct text *out, const char *string);
