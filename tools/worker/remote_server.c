#include "remote_server.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

static void fail(struct server *server, enum answer_kind outcome, const char *reason)
{
    server->outcome = outcome;
    snprintf(server->reason, sizeof server->reason, "%s", reason);
}

void server_disconnect(struct server *server)
{
    redisFree(server->context);
    server->context = NULL;
}

static bool has_timed_out(int failure)
{
    return failure == EAGAIN || failure == ETIMEDOUT;
}

static void fail_connection(struct server *server, int failure)
{
    fail(server, ANSWER_UNREACHABLE, server->context ? server->context->errstr : strerror(ENOMEM));
    if (has_timed_out(failure))
        snprintf(server->reason, sizeof server->reason, "no answer within %.1f s",
                 server->address.timeout / 1000.0);
    server_disconnect(server);
}

/* The server's own words are dropped, because they may quote the command and so the password. */
static void expect_success(struct server *server, redisReply *reply, const char *otherwise)
{
    if (!reply) {
        fail_connection(server, errno);
    } else if (reply->type == REDIS_REPLY_ERROR) {
        fail(server, ANSWER_UNREACHABLE, otherwise);
        server_disconnect(server);
    }
    freeReplyObject(reply);
}

static void connect_server(struct server *server)
{
    const struct address *address = &server->address;
    struct timeval timeout = {address->timeout / 1000, address->timeout % 1000 * 1000L};
    errno = 0;
    redisContext *context = redisConnectWithTimeout(address->host, (int)address->port, timeout);
    server->context = context;
    if (!context || context->err || redisSetTimeout(context, timeout) != REDIS_OK) {
        fail_connection(server, context && context->err == REDIS_ERR_OTHER ? 0 : errno);
        return;
    }
    if (*address->password)
        expect_success(server,
                       *address->user
                           ? redisCommand(context, "AUTH %s %s", address->user, address->password)
                           : redisCommand(context, "AUTH %s", address->password),
                       "it does not accept the user and password in GPURTC_REMOTE");
    if (server->context && address->database)
        expect_success(server, redisCommand(context, "SELECT %u", address->database),
                       "it refuses the database number in GPURTC_REMOTE, or wants a password");
}

static redisReply *check_reply(struct server *server, redisReply *reply)
{
    if (reply->type != REDIS_REPLY_ERROR || strncmp(reply->str, "WRONGTYPE", 9) == 0)
        return reply;
    if (strncmp(reply->str, "NOAUTH", 6) == 0)
        fail(server, ANSWER_UNREACHABLE, "it wants a password: write redis://:PASSWORD@HOST:PORT");
    else
        fail(server, ANSWER_REFUSED, reply->str);
    freeReplyObject(reply);
    return NULL;
}

redisReply *server_command(struct server *server, const char *format, ...)
{
    /* Servers and firewalls close idle connections, so a used one that breaks is made again. */
    bool may_retry = server->context;
    while (server->outcome == ANSWER_DONE) {
        if (!server->context) {
            connect_server(server);
            continue;
        }
        va_list list;
        va_start(list, format);
        errno = 0;
        redisReply *reply = redisvCommand(server->context, format, list);
        int failure = errno;
        va_end(list);
        if (reply)
            return check_reply(server, reply);
        if (may_retry && !has_timed_out(failure))
            server_disconnect(server);
        else
            fail_connection(server, failure);
        may_retry = false;
    }
    return NULL;
}
