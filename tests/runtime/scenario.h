/* Tests that each need a new process: the library reads its environment and starts a driver once.
 */
#ifndef GPURTC_TESTS_SCENARIO_H
#define GPURTC_TESTS_SCENARIO_H

#include "standin.h"
#include "support/support.h"

/* Runs each test in a child with a scratch folder of its own. Returns the exit status. */
int scenarios_run(const struct CMUnitTest *tests, size_t count);
/* Runs a step in a child that shares the test's cache, before the test itself uses the library. */
void in_another_process(void (*step)(void));

/* The warnings so far, a line each. */
const char *warnings(void);
gpurtc_device *open_best(void);

#endif
