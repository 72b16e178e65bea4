/* print_tables ELF: a line of "TABLE START END USABLE CFA_REGISTERS" for each unwind entry. */
#include <inttypes.h>
#include <stdio.h>

#include "stackready/unwind.h"

int main(int count, char **arguments)
{
    SCOPED_ARENA(arena);
    struct error error = {"usage: print_tables ELF"};
    struct bytes content;
    const struct image *image = count == 2 && file_map(arena, arguments[1], &content, &error)
                                    ? image_open(arena, content, &error)
                                    : NULL;
    if (!image) {
        (void)fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    const struct unwind_tables *tables = unwind_tables_read(arena, image, NULL);
    for (enum unwind_table table = 0; table < UNWIND_TABLE_COUNT; table++) {
        VECTOR_EACH(entry, &tables->entries[table]) {
            struct cfi_summary summary;
            const bool runs = unwind_summarise(tables, table, entry, &summary);
            const bool usable = entry->usable && (runs || table == UNWIND_ARM_EXIDX);
            (void)unwind_plan_at(arena, tables, entry->end - 1);
            printf("%s %" PRIx64 " %" PRIx64 " %d %" PRIx64 "\n", unwind_table_names[table],
                   entry->start, entry->end, usable, summary.cfa_registers);
        }
    }
    if (tables->damage)
        (void)fprintf(stderr, "%s\n", tables->damage);
    return 0;
}
