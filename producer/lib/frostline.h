/* libfrostline tells Frostline's workers that there is work, after the application has committed
 * it. A signal only saves the wait for the next poll, so a failure here loses nothing.
 *
 * The library never prints, exits, raises SIGPIPE or installs a signal handler. A handle's first
 * signal starts one thread, with all signals blocked, which does all the talking to the broker.
 *
 * Any number of threads may share a handle, but none may use it during or after frostline_close().
 * After fork(), parent and child may both go on using it: the child makes its own connection. */
#ifndef FROSTLINE_H
#define FROSTLINE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The longest that any call waits, whatever the broker, the network or DNS does. */
#define FROSTLINE_WAIT_MS 250

typedef struct frostline frostline;

/* Makes a handle without touching the network. `url` is amqp://USER:PASSWORD@HOST:PORT/VHOST, or
 * for verified TLS amqps://, which may end in ?cacertfile=PATH&certfile=PATH&keyfile=PATH.
 * `queue` is the config's, by default "frostline." and the database's name. Both are copied.
 * Returns NULL with errno set to EINVAL or ENOMEM. The other functions accept that NULL. */
frostline *frostline_open(const char *url, const char *queue);

/* Sends a signal, and returns 0 once the broker has queued it. Otherwise it returns -1, and the
 * handle keeps trying in the background; until that succeeds, further calls return -1 at once. */
int frostline_signal(frostline *handle);

/* Why signals are not getting through, or "" if they are. The text never holds the password. It is
 * cut to fit `size`, which must be at least 1. Returns `buffer`. */
const char *frostline_trouble(frostline *handle, char *buffer, size_t size);

/* Gives an unsent signal one last try, and frees the handle. */
void frostline_close(frostline *handle);

#ifdef __cplusplus
}
#endif

#endif
