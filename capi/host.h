/* What the C and the Go halves of the library share. */
#ifndef TACHO_HOST_H
#define TACHO_HOST_H

#include <stdlib.h>

#include "tacho.h"

/* The state of one of the host's threads. Its texts come from malloc. */
typedef struct {
    char *message, *json;
    int64_t row;
    int stops_on_sigint;
    uint32_t interrupts, sigints; /* the counts below, when the call began */
} host_thread;

/* A call ends once a count that it heeds has moved. */
extern uint32_t host_interrupts, host_sigints;

/* The first is NULL if Go must not be entered; host_refusal then gives the code. */
host_thread *host_enter(void);
void host_leave(host_thread *t);
int host_refusal(void);
int host_forked(void);

#endif
