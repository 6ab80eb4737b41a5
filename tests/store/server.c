#include "server.h"

#include "fixture.h"

#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(probe, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(probe, (struct sockaddr *)&address, &size), 0);
    close(probe);
    return ntohs(address.sin_port);
}

void server_start(struct test_server *server)
{
    if (!server->port)
        server->port = free_port();
    char port[16];
    snprintf(port, sizeof port, "%d", server->port);
    /* The test's own commands go through a socket in its folder, which only this server can have.
     */
    const char *control = here("control");
    if ((server->process = fork_client()) == 0) {
        execl(server->program, server->program, "--bind", "127.0.0.1", "--port", port,
              "--unixsocket", control, "--save", "", "--dir", here(""), "--logfile", here("log"),
              "--requirepass", SERVER_PASSWORD, (char *)NULL);
        _exit(1);
    }
    while ((server->context = redisConnectUnix(control))->err) {
        redisFree(server->context);
        assert_int_equal(waitpid(server->process, NULL, WNOHANG), 0);
        pause_for(5);
    }
    server_do(server, "AUTH %s", SERVER_PASSWORD);
}

void server_kill(struct test_server *server)
{
    if (server->process)
        kill_client(server->process);
    redisFree(server->context);
    server->process = 0;
    server->context = NULL;
}

const redisReply *server_do(struct test_server *server, const char *format, ...)
{
    static redisReply *last;
    va_list list;
    va_start(list, format);
    redisReply *reply = redisvCommand(server->context, format, list);
    va_end(list);
    freeReplyObject(last);
    last = reply;
    if (!reply || reply->type == REDIS_REPLY_ERROR)
        fail_msg("%s: %s", format, reply ? reply->str : server->context->errstr);
    return reply;
}
