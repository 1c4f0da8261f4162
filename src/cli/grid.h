/* Prints cells in aligned columns. A long table leaves in blocks, so that it starts at once and
 * takes little memory; a column may then grow from one block to the next. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    GRID_COLUMNS_MAX = 12
};

/* Zero it, and set the first two. */
struct grid {
    size_t column_count;
    bool is_flush_right[GRID_COLUMNS_MAX];

    size_t widths[GRID_COLUMNS_MAX];
    GPtrArray *cells; /* that are not printed yet, row by row */
};

/* Adds the next cell, which must be safe to print, and takes ownership of it. */
void grid_add(struct grid *grid, char *cell);

/* Prints the rows that are left, and frees them. */
void grid_flush(struct grid *grid);
