/* Reports that the hook spooled before the url in its settings was changed. `state_folder` and
 * `config_path` are as the command was given them; `config_path` may be NULL. */
#pragma once

#include "cmd/hook/config.h"

size_t earlier_urls_count_reports(const char *state_folder, const struct config *config);
/* Says where such reports wait, and gives the command that sends them to the present url. */
void earlier_urls_complain(const char *state_folder, const char *config_path,
                           const struct config *config);
/* Makes the reports in that folder of the spool wait for the present url. */
bool earlier_urls_redirect(const char *state_folder, const struct config *config, const char *path,
                           struct inquest_error *error);
