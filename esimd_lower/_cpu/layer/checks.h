/* What the layer tells the run-time checks. It calls these only if `launch->check` is set. */
#pragma once

#include "layer.h"

#define CHECK_HOOK __attribute__((weak))

/* Before a launch is enqueued, and after it has ended; on any thread. */
CHECK_HOOK void checks_begin_launch(struct launch *launch);
CHECK_HOOK void checks_end_launch(struct launch *launch);

/* A work-item signals phase 1, 2, ... of a barrier, or goes on because that phase is complete. */
CHECK_HOOK void checks_arrive(struct item *item, uint32_t site, uint32_t barrier, uint32_t phase);
CHECK_HOOK void checks_pass(struct item *item, uint32_t site, uint32_t barrier, uint32_t phase);
