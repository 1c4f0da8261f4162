/* The API's description, joined from the files in server/openapi. */
#pragma once

#include <glib.h>

/* Appends the OpenAPI document, as JSON. */
void openapi_write(GString *out);
