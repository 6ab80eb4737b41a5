#include "store/holder.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    /* One holder may die. If the next also works for a while and stores nothing, the compile fails
     * or the disk is full, and the same awaits everyone in turn. A brief holder may only have found
     * its workers busy, so it takes many of those. */
    MOST_FRUITLESS_HOLDERS = 1,
    MOST_BRIEF_HOLDERS = 64,
    BRIEF_HOLDS_IN_TIMEOUT = 20,
    /* A farm that waits for a long compile asks the server less and less often. */
    WAITED_PER_PAUSE = 8,
    LONGEST_PAUSE_MILLISECONDS = 1000,
    /* A watch that nobody has asked about for this many time-outs has been given up. */
    WATCH_LIFETIMES = 6,
    LARGEST_BOOT_ID = 4096
};

struct watch {
    struct key key;
    struct holder holder;
    unsigned brief_holders, fruitless_holders;
    double first_seen, taken, changed, last_seen;
};

static uint64_t find_realm(void)
{
    struct bytes facts = {0};
    struct stat names;
    uint64_t realm = 0;
    if (file_read("/proc/sys/kernel/random/boot_id", LARGEST_BOOT_ID, &facts) == 0 &&
        stat("/proc/self/ns/pid", &names) == 0) {
        bytes_append(&facts, &names.st_ino, sizeof names.st_ino);
        realm = facts.failed ? 0 : checksum_of(bytes_view(&facts));
    }
    bytes_free(&facts);
    return realm;
}

/* A forked child may be in another namespace, so the answer is kept only for one process id. */
static uint64_t own_realm(pid_t process)
{
    static _Atomic pid_t known_for;
    static _Atomic uint64_t realm;
    if (known_for != process) {
        realm = find_realm();
        known_for = process;
    }
    return realm;
}

struct holder holder_of_this_process(void)
{
    pid_t process = getpid();
    struct holder holder = {.realm = own_realm(process), .process = (uint64_t)process};
    if (getrandom(&holder.token, sizeof holder.token, 0) != sizeof holder.token)
        holder.token = (uint64_t)(clock_milliseconds() * 1e6);
    return holder;
}

bool holder_is_dead(const struct holder *holder)
{
    return holder->realm && holder->realm == own_realm(getpid()) && holder->process &&
           holder->process <= INT_MAX && kill((pid_t)holder->process, 0) != 0 && errno == ESRCH;
}

static void drop(struct store *store, struct watch *watch)
{
    size_t rest = store->watches.size - sizeof *watch;
    memmove(watch, store->watches.data + rest, sizeof *watch);
    bytes_truncate(&store->watches, rest);
}

static struct watch *find(struct store *store, const struct key *key, double now)
{
    struct watch *watches = (struct watch *)store->watches.data;
    for (size_t i = 0; i < store->watches.size / sizeof *watches;) {
        if (now - watches[i].last_seen > WATCH_LIFETIMES * store->options.lease_timeout)
            drop(store, &watches[i]);
        else if (key_equal(&watches[i].key, key))
            return &watches[i];
        else
            i++;
    }
    return NULL;
}

static void update(struct watch *watch, const struct holder *holder, double now, double timeout)
{
    if (memcmp(&watch->holder, holder, sizeof *holder) != 0)
        watch->changed = now;
    if (holder->token != watch->holder.token) {
        bool was_brief = watch->last_seen - watch->taken < timeout / BRIEF_HOLDS_IN_TIMEOUT;
        /* A lease has no token between being created and being written. */
        if (watch->holder.token)
            ++*(was_brief ? &watch->brief_holders : &watch->fruitless_holders);
        watch->taken = now;
    }
    watch->holder = *holder;
    watch->last_seen = now;
}

struct sighting holder_watch(struct store *store, const struct key *key,
                             const struct holder *holder)
{
    struct sighting sighting = {.is_hopeless = true};
    stores_lock();
    double now = clock_milliseconds();
    struct watch *watch = find(store, key, now);
    if (!watch && (watch = bytes_extend(&store->watches, sizeof *watch)))
        *watch = (struct watch){*key, .first_seen = now, .changed = now};
    if (watch) {
        update(watch, holder, now, store->options.lease_timeout);
        sighting.silence = now - watch->changed;
        sighting.is_hopeless = watch->fruitless_holders > MOST_FRUITLESS_HOLDERS ||
                               watch->brief_holders > MOST_BRIEF_HOLDERS;
    }
    stores_unlock();
    return sighting;
}

bool holder_was_just_seen(struct store *store, const struct key *key)
{
    stores_lock();
    double now = clock_milliseconds();
    const struct watch *watch = find(store, key, now);
    bool is_fresh = watch && now - watch->last_seen < LONGEST_PAUSE_MILLISECONDS &&
                    now - watch->last_seen < (now - watch->first_seen) / WAITED_PER_PAUSE;
    stores_unlock();
    return is_fresh;
}

void holder_forget(struct store *store, const struct key *key)
{
    stores_lock();
    struct watch *watch = find(store, key, clock_milliseconds());
    if (watch)
        drop(store, watch);
    stores_unlock();
}
