#include <signal.h>

#include "report/command.h"
#include "report/report.h"

int main(int argc, char **argv)
{
    enum status status;
    struct options *options = options_parse(&report_command, argc, argv, &status);
    if (!options)
        return status;

    /* `| head` ends the program as usual, but only once unpacked archives have been removed. */
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &broken_pipe, NULL);
    status = report(options);
    options_delete(options);
    sigprocmask(SIG_UNBLOCK, &broken_pipe, NULL);
    return status;
}
