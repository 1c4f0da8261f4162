/* A path for a test's database, in a folder of its own. */
#pragma once

/* The file does not exist yet. */
char *scratch_file_new(void);

/* Removes the folder with all that is in it, and frees the path. */
void scratch_file_free(char *path);
