/* What cannot be done in Go: the state of the host's threads, fork, and signals. */
#include "host.h"

#include <pthread.h>
#include <signal.h>

uint32_t host_interrupts, host_sigints;

static int forked;

/* Not _Thread_local: Go's own such variable puts the library's into the little room that dlopen has for them. */
static pthread_key_t thread_key;

static void note_fork(void) { forked = 1; }

static void free_thread(void *state) {
    host_thread *t = state;
    free(t->message);
    free(t->json);
    free(t);
}

__attribute__((constructor)) static void start(void) {
    pthread_key_create(&thread_key, free_thread);
    pthread_atfork(NULL, NULL, note_fork);
}

static host_thread *this_thread(void) {
    if (forked) return NULL;
    host_thread *t = pthread_getspecific(thread_key);
    if (!t && (t = calloc(1, sizeof *t))) {
        t->row = -1;
        pthread_setspecific(thread_key, t);
    }
    return t;
}

int host_forked(void) { return forked; }

int host_refusal(void) { return forked ? TACHO_FORKED : TACHO_LIMIT; }

const char *tacho_error_message(void) {
    host_thread *t = this_thread();
    if (t) return t->message ? t->message : "";
    return forked ? "tacho was loaded before this process was forked, and its threads do not survive that" : "out of memory";
}

int64_t tacho_error_row(void) {
    host_thread *t = this_thread();
    return t ? t->row : -1;
}

void tacho_interrupt(void) { __atomic_fetch_add(&host_interrupts, 1, __ATOMIC_SEQ_CST); }

int tacho_stop_on_sigint(int on) {
    host_thread *t = this_thread();
    if (!t) return host_refusal();
    t->stops_on_sigint = on;
    return TACHO_OK;
}

/* While any call heeds SIGINT, on_sigint stands before the program's handler. */
static pthread_mutex_t sigint_lock = PTHREAD_MUTEX_INITIALIZER;
static int sigint_calls, sigint_wrapped;
static struct sigaction programs;

static void on_sigint(int signal, siginfo_t *info, void *context) {
    if (programs.sa_flags & SA_SIGINFO)
        programs.sa_sigaction(signal, info, context);
    else
        programs.sa_handler(signal);
    __atomic_fetch_add(&host_sigints, 1, __ATOMIC_SEQ_CST); /* last, so that the caller finds what that handler left */
}

static void wrap_sigint(void) {
    sigaction(SIGINT, NULL, &programs);
    sigint_wrapped = programs.sa_handler != SIG_DFL && programs.sa_handler != SIG_IGN;
    struct sigaction ours = programs;
    ours.sa_sigaction = on_sigint;
    ours.sa_flags |= SA_SIGINFO | SA_ONSTACK;
    if (sigint_wrapped) sigaction(SIGINT, &ours, NULL);
}

static void unwrap_sigint(void) {
    struct sigaction now;
    if (sigint_wrapped && sigaction(SIGINT, &programs, &now) == 0 && now.sa_sigaction != on_sigint)
        sigaction(SIGINT, &now, NULL); /* the program has changed it meanwhile */
}

host_thread *host_enter(void) {
    host_thread *t = this_thread();
    if (!t) return NULL;
    t->interrupts = __atomic_load_n(&host_interrupts, __ATOMIC_SEQ_CST);
    t->sigints = __atomic_load_n(&host_sigints, __ATOMIC_SEQ_CST);
    if (t->stops_on_sigint) {
        pthread_mutex_lock(&sigint_lock);
        if (sigint_calls++ == 0) wrap_sigint();
        pthread_mutex_unlock(&sigint_lock);
    }
    return t;
}

void host_leave(host_thread *t) {
    if (t->stops_on_sigint) {
        pthread_mutex_lock(&sigint_lock);
        if (--sigint_calls == 0) unwrap_sigint();
        pthread_mutex_unlock(&sigint_lock);
    }
}
