/* A connection to SQLite that keeps its prepared statements, and reports failures as GErrors. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

struct connection {
    sqlite3 *database;
    GHashTable *statements; /* by the address of their SQL */
};

/* The connection must be closed even if this fails. */
bool connection_open(struct connection *connection, const char *path, int flags, GError **error);
void connection_close(struct connection *connection);

/* Sets *error from the connection's last failure, and returns false. */
bool connection_fail(const struct connection *connection, GError **error);

/* Runs any number of statements, once. */
bool connection_execute(struct connection *connection, const char *sql, GError **error);

/* The statement for `sql`, which must stay at its address until the connection is closed. */
sqlite3_stmt *connection_prepare(struct connection *connection, const char *sql, GError **error);

struct integers {
    const int64_t *values;
    size_t count;
};

#define INTEGERS(...)                                     \
    ((struct integers){ (const int64_t[]){ __VA_ARGS__ }, \
                        sizeof((const int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t) })
#define NO_INTEGERS ((struct integers){ 0 })

/* The same, with its parameters bound. */
sqlite3_stmt *connection_bind(struct connection *connection, const char *sql,
                              struct integers parameters, GError **error);

/* Resets a statement whose last step gave `status`, and says whether that step succeeded. */
bool connection_finish(struct connection *connection, sqlite3_stmt *statement, int status,
                       GError **error);

/* Runs a statement that gives no rows. */
bool connection_run(struct connection *connection, const char *sql, struct integers parameters,
                    GError **error);

/* Runs a statement that must give a row, and stores all of that row's columns in `results`. */
bool connection_query(struct connection *connection, const char *sql, struct integers parameters,
                      int64_t *results, GError **error);
