/* The C records facts, and `_findings/` words them. `abi.py` has the problems and the facts of each. */
#pragma once

#include "base/base.h"

/* With members, or with the problem's own facts. */
#define RECORD(name, ...) ((struct finding){.problem = PROBLEM_##name, __VA_ARGS__})
#define FINDING(name, ...) RECORD(name, .name = {__VA_ARGS__})

struct findings *open_findings(const char *folder);
void close_findings(struct findings *findings);
bool has_findings(struct findings *findings);
bool restart_findings(struct findings *findings,
                      bool is_due); /* in a new file; says if the old one had any */

/* Stores the first of its kind, and counts the others. `code` is the number of the code whose sites it names.
   If that is zero, its texts tell it from others. */
void record(struct findings *findings, const struct finding *finding, uint64_t code);
bool has_recorded(struct findings *findings, const struct finding *finding, uint64_t code);
void record_from_handler(const struct finding *finding);

void fail_at_exit_for(struct findings *findings); /* if verdict.py says so */

char *worded(struct finding finding); /* its message, which the caller frees */

/* stacks.c: the calls that led here, as the site of something that the host does. It takes no lock of ours,
   and allocates nothing. */
enum { STACK_TEXT_BYTES = 1 << 12 };
const char *describe_stack(char text[STACK_TEXT_BYTES]);
static inline const char *host_site(void) { return interned(describe_stack((char[STACK_TEXT_BYTES]){0})); }

bool is_in_library(const void *code);
