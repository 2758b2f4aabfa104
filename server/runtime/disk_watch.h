/* Where disk limits are not hard: measures the homes of running instances whenever the disk has filled
 * noticeably, and reports those that are over their limit and growing. */
#pragma once

void disk_watch_start(void);
