/* Puts the control plane's messages into force. */
#pragma once

/* `on_config` runs each time the table's settings have been replaced. */
void follow_start(const char *data_dir, void (*on_config)(void));
