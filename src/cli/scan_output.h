/* The two forms in which `detent scan` prints its alerts. Both take bounded memory. */
#pragma once

#include "rules/replay.h"

/* One JSON object a line. Those that are held at once come in the order of their first events. */
struct scan_lines *scan_lines_new(void);
replay_visitor scan_lines_add;

/* Prints the rest, and frees them. */
void scan_lines_finish(struct scan_lines *lines);

/* For a person: each rule that fired, and who made it fire the most. */
struct scan_report *scan_report_new(void);
replay_visitor scan_report_add;
void scan_report_print(struct scan_report *report, const struct replay_totals *totals,
                       GTimeZone *zone);
void scan_report_free(struct scan_report *report);
