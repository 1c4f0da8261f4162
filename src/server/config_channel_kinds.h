/* The kinds of channel other than the webhook. Each type reads a struct endpoint. */
#pragma once

#include "server/config_sections.h"

/* Its row has the name of a kind of delivery, and one of the four tables as its members. */
extern const struct setting_type config_service;
extern const struct setting config_hook_table[];  /* nothing but a URL */
extern const struct setting config_robot_table[]; /* which may ask for a signature or a keyword */
extern const struct setting config_telegram_table[];
extern const struct setting config_pagerduty_table[];

extern const struct setting_type config_mail;
extern const struct setting config_mail_table[];
