/* A project's own Gradle plugins, which may set native flags for any of its modules. */
#include "buildargs/gradle/script.h"

#include <dirent.h>
#include <stdlib.h>

#define PLUGIN_DEPTH_LIMIT 16
#define PLUGIN_ENTRY_LIMIT 4000

struct search {
    struct arena *arena;
    size_t entries;
    string_list sources;
};

static bool may_set_flags(struct arena *arena, const char *path)
{
    const char *extension = strrchr(path_base(path), '.');
    if (!extension || !word_is_one_of(extension, ".kt .kts .gradle .groovy .java"))
        return false;
    struct error ignored;
    const char *text = file_read_text(arena, path, &ignored);
    return text && (strstr(text, "xternalNativeBuild") || strcasestr(text, "cppFlags") ||
                    strstr(text, "cFlags"));
}

static void search_folder(struct search *search, const char *folder, size_t depth)
{
    struct dirent **names = NULL;
    const int count = depth < PLUGIN_DEPTH_LIMIT ? scandir(folder, &names, NULL, alphasort) : 0;
    for (int index = 0; index < count; index++) {
        const char *name = names[index]->d_name;
        const bool is_output = !strstr(folder, "/src/") && string_equal(name, "build");
        if (*name != '.' && !is_output && ++search->entries < PLUGIN_ENTRY_LIMIT) {
            const char *path = path_join(search->arena, folder, name);
            if (file_is_directory(path))
                search_folder(search, path, depth + 1);
            else if (may_set_flags(search->arena, path))
                VECTOR_PUSH(search->arena, &search->sources, path);
        }
        free(names[index]);
    }
    free(names);
}

static void search_build(struct search *search, const char *root, const char *name)
{
    search_folder(search, path_normalise(search->arena, path_join(search->arena, root, name)), 0);
}

string_list gradle_plugin_sources(struct arena *arena, const char *root, const char *settings)
{
    struct search search = {arena};
    search_build(&search, root, "buildSrc");
    struct error ignored;
    struct tokens tokens;
    const char *text = settings ? file_read_text(arena, settings, &ignored) : NULL;
    if (!text || !tokens_read(arena, DIALECT_GRADLE, (struct location){settings, 1}, text, &tokens,
                              &ignored))
        return search.sources;
    while (tokens.at < tokens.end) {
        if (!tokens_accept(&tokens, "includeBuild")) {
            tokens.at++;
            continue;
        }
        tokens_accept(&tokens, "(");
        /* Plugins from npm packages are others' code, and large. */
        if (tokens.at < tokens.end && tokens.at->kind >= TOKEN_STRING &&
            !strstr(tokens.at->text, "node_modules"))
            search_build(&search, root, tokens.at->text);
    }
    return search.sources;
}
