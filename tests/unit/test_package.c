#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "stackready/package.h"

#define OBJECT_COUNT 2000
#define OBJECT "\177ELF and no more"

/* How many mappings the kernel lists for files with that ending. */
static size_t count_mappings(const char *ending)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        abort();
    size_t count = 0;
    for (char line[8192]; fgets(line, sizeof line, maps);)
        count += string_ends_with(line, ending);
    assert_int_equal(fclose(maps), 0);
    return count;
}

static void write_archive(const char *path, bool is_thin)
{
    SCOPED_TEXT(archive);
    struct error error;
    text_append(&archive, is_thin ? "!<thin>\n" : "!<arch>\n");
    for (size_t index = 0; index < OBJECT_COUNT; index++)
        text_format(&archive, "%-48s%-10zu`\n%s", "unit.many/", strlen(OBJECT),
                    is_thin ? "" : OBJECT);
    assert_true(file_write(path, text_bytes(&archive), &error));
    assert_true(
        file_write("unit.many", (struct bytes){(const uint8_t *)OBJECT, strlen(OBJECT)}, &error));
}

/* A process may have about 65,000 mappings, and an archive may have more objects. */
static size_t mappings_with_all_loaded(bool is_thin)
{
    SCOPED_ARENA(arena);
    const char *path = "archive.many";
    write_archive(path, is_thin);
    const struct inventory *inventory = inventory_scan(arena, &(string_list){&path, 1, 1});
    assert_int_equal(inventory->members.count, OBJECT_COUNT);
    struct arena *loaded = arena_new();
    VECTOR_EACH(member, &inventory->members) {
        struct bytes content;
        struct error error;
        assert_true(member_load(loaded, member, &content, &error));
        assert_int_equal(content.size, strlen(OBJECT));
        assert_memory_equal(content.data, OBJECT, content.size);
    }
    const size_t count = count_mappings(".many\n");
    arena_free(loaded);
    assert_int_equal(count_mappings(".many\n"), 0);
    return count;
}

UNIT_TEST(the_objects_of_an_archive_share_one_mapping)
{
    assert_int_equal(mappings_with_all_loaded(false), 1);
}

UNIT_TEST(few_objects_of_a_thin_archive_stay_mapped)
{
    assert_in_range(mappings_with_all_loaded(true), 1, OBJECT_COUNT / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_objects_of_an_archive_share_one_mapping),
        cmocka_unit_test(few_objects_of_a_thin_archive_stay_mapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
