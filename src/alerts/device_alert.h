/* Makes alerts of devices that fall silent, and of their return. */
#pragma once

#include "devices/settings.h"

void device_alert_raise(struct batch *batch, const struct device_news *news);
