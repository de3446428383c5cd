/* What the layer tells the run-time checks. It calls these only if `launch->check` is set. */
#pragma once

#include "layer.h"

/* After a launch has ended; on any thread. */
void checks_end_launch(struct launch *launch);

/* A work-item signals phase 1, 2, ... of a barrier, or goes on because that phase is complete. */
void checks_arrive(struct item *item, uint32_t barrier, uint32_t phase, bool is_whole_group);
void checks_pass(struct item *item, uint32_t barrier, uint32_t phase);

/* Takes the place of freeing USM: calls `release(context, pointer)` some time later. */
void checks_quarantine(void *context, void *pointer, uint64_t size, void (*release)(void *, void *));
