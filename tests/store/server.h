/* A Valkey or Redis server of the test's own, on a free port of the loopback interface. */
#ifndef GPURTC_TESTS_STORE_SERVER_H
#define GPURTC_TESTS_STORE_SERVER_H

#include <hiredis.h>
#include <sys/types.h>

#define SERVER_PASSWORD "p@ss w0rd/zq"
#define SERVER_PASSWORD_ESCAPED "p%40ss%20w0rd%2Fzq"

struct test_server {
    const char *program;
    int port; /* chosen at the first start, and kept */
    pid_t process;
    redisContext *context;
};

void server_start(struct test_server *server);
void server_kill(struct test_server *server);
/* Fails the test if the server refuses. The reply lasts until the next call. */
const redisReply *server_do(struct test_server *server, const char *format, ...);

#endif
