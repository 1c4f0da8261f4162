/* Makes alerts of devices that fall silent, and of their return. */
#pragma once

#include "devices/settings.h"

#define DEVICE_SILENT_RULE "device-silent"

int64_t device_alert_raise(struct batch *batch, const struct device_news *news);
