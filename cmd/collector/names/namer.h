/* The thread that names reports. It queues the reports of each build that has gained files, and
 * works through the queue from the newest, so that a backlog does not delay today's crashes. A
 * report's names, its move to another group and its leaving the queue are one transaction, so a
 * kill loses nothing and counts nothing twice. */
#pragma once

/* Takes a struct names, and returns when that is stopping. */
void *namer_run(void *context);
