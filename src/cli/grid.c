#include "cli/grid.h"

#include "cli/terminal.h"

#include <stdio.h>

enum {
    BLOCK_ROWS = 2000,
    GAP_WIDTH = 2,
};

void grid_add(struct grid *grid, char *cell)
{
    if (!grid->cells)
        grid->cells = g_ptr_array_new_with_free_func(g_free);

    size_t *width = &grid->widths[grid->cells->len % grid->column_count];
    *width = MAX(*width, terminal_width(cell));
    g_ptr_array_add(grid->cells, cell);
    if (grid->cells->len == BLOCK_ROWS * grid->column_count)
        grid_flush(grid);
}

/* Spaces are owed until a cell follows them, so that no line ends in any. */
static void print_row(const struct grid *grid, char *const *cells)
{
    size_t owed_width = 0;
    for (size_t i = 0; i < grid->column_count; i++) {
        size_t spare_width = grid->widths[i] - terminal_width(cells[i]);
        size_t before_width = grid->is_flush_right[i] ? spare_width : 0;
        printf("%*s%s", (int)(owed_width + before_width), "", cells[i]);
        owed_width = spare_width - before_width + GAP_WIDTH;
    }
    putchar('\n');
}

void grid_flush(struct grid *grid)
{
    g_autoptr(GPtrArray) cells = g_steal_pointer(&grid->cells);
    for (size_t i = 0; cells && i < cells->len; i += grid->column_count)
        print_row(grid, (char **)&cells->pdata[i]);
}
