/* Where events have the fields that Sigma rules name. */
#pragma once

#include "rules/field.h"

/* The name itself, then where the shippers of Windows' logs put it, then our name for it. */
field_namer sigma_field_names;
