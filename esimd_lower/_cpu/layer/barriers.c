/* Counts the signals of barriers, for kernels that build_state_machines.py has made into state machines.

   Such a kernel is a loop of rounds, with the runtime's whole-group barrier between two rounds. In a round
   each work-item asks `next_step`, and if it may, runs up to its next wait. */
#include <stdlib.h>
#include <string.h>

#include "checks.h"
#include "opencl.h"

enum role { BOTH, PRODUCER, CONSUMER };
enum step { LEAVE = -2, STAY = -1, START = 0 }; /* above 0: the point to resume at */
enum { RUNNING = UINT32_MAX, ENDED = UINT32_MAX - 1, NEVER = UINT32_MAX };
enum { SPINS_PER_TURN = 256 };

struct barrier {
  uint32_t completed;            /* phases */
  uint32_t producers, consumers; /* that have signalled a later phase */
  uint32_t producers_needed, consumers_needed;
};

static _Thread_local struct group {
  uint32_t present; /* work-items that have not left; zero between two groups */
  uint32_t ended;
  uint32_t round;
  uint32_t spins;
  uint32_t meeting_site,
      parted_phase; /* of barrier 0: where the first arrived, and when others first differed */
  bool advanced;    /* whether any work-item ran in this round */
  bool is_over;
  struct barrier barriers[BARRIER_COUNT];
} group;

ESIMD_EXPORT void esimd_host_join_group(struct item *item) {
  if (group.present == 0) group = (struct group){.present = group_size(item), .advanced = true};
  item->round = item->resume_point = item->parted_site = 0;
  item->waits_at = RUNNING;
  memset(item->awaited_phase, 0xff, sizeof item->awaited_phase); /* NEVER */
}

static bool is_valid(const struct item *item, uint32_t site, uint32_t id, uint32_t role, uint32_t producers,
                     uint32_t consumers) {
  if (id < BARRIER_COUNT && role <= CONSUMER && producers && consumers) return true;
  char *message =
      format("named barrier %u is signalled in role %u for %u producers and %u consumers; ids end at "
             "%d, roles at %d, and counts start at 1",
             id, role, producers, consumers, BARRIER_COUNT - 1, CONSUMER);
  report(item, site, "invalid-barrier", message, NULL);
  free(message);
  return false;
}

ESIMD_EXPORT void esimd_host_signal_named(struct item *item, uint32_t site, uint32_t id, uint32_t role,
                                          uint32_t producers, uint32_t consumers) {
  if (!is_valid(item, site, id, role, producers, consumers)) return;
  struct barrier *barrier = &group.barriers[id];
  barrier->producers_needed = producers;
  barrier->consumers_needed = consumers;
  /* A signal that comes when its side is already full counts for a later phase. */
  uint32_t phase = 0;
  if (role != CONSUMER) phase = barrier->completed + 1 + barrier->producers++ / producers;
  if (role != PRODUCER) item->awaited_phase[id] = barrier->completed + 1 + barrier->consumers++ / consumers;
  if (item->launch->check)
    checks_arrive(item, id, phase ? phase : item->awaited_phase[id],
                  id == 0 && role == BOTH && producers == group_size(item));
  while (barrier->producers >= producers && barrier->consumers >= consumers) {
    barrier->producers -= producers;
    barrier->consumers -= consumers;
    barrier->completed++;
  }
}

ESIMD_EXPORT void esimd_host_signal_group(struct item *item, uint32_t site) {
  uint32_t phase = group.barriers[0].completed + 1;
  if (group.barriers[0].producers == 0) group.meeting_site = site;
  if (!group.parted_phase && site != group.meeting_site) group.parted_phase = phase;
  if (!group.parted_phase || group.parted_phase == phase) item->parted_site = site;
  esimd_host_signal_named(item, site, 0, BOTH, group_size(item), group_size(item));
}

ESIMD_EXPORT void esimd_host_wait(struct item *item, uint32_t site, uint32_t id, uint32_t resume_point) {
  item->waits_at = id < BARRIER_COUNT || id == RUNNING ? id : BARRIER_COUNT;
  item->wait_site = site;
  item->resume_point = resume_point;
}

/* Whether a loop that polls memory should let the other work-items run. */
ESIMD_EXPORT uint32_t esimd_host_has_spun_long(struct item *item) {
  return ++group.spins % SPINS_PER_TURN == 0;
}

ESIMD_EXPORT void esimd_host_end_item(struct item *item) {
  item->waits_at = ENDED;
  group.ended++;
}

static char *explain_wait(const struct item *item) {
  uint32_t id = item->waits_at;
  if (id == BARRIER_COUNT) return format("waits at a named barrier whose id is above %d", BARRIER_COUNT - 1);
  if (item->awaited_phase[id] == NEVER)
    return format("waits at barrier %u without having signalled it as a consumer", id);
  const struct barrier *barrier = &group.barriers[id];
  if (id == 0)
    return format("waits at a barrier that only %u of the group's %u work-items reach", barrier->consumers,
                  barrier->consumers_needed);
  return format("waits at named barrier %u, which only %u of %u producers and %u of %u consumers signal", id,
                barrier->producers, barrier->producers_needed, barrier->consumers, barrier->consumers_needed);
}

static void report_deadlock(const struct item *item) {
  /* A barrier that some skip pairs up with their next one, so the group gets stuck only at the last. */
  if (item->waits_at == 0 && group.parted_phase && group.parted_phase <= group.barriers[0].completed) {
    char *message = format("passed this barrier while others of its group were at another, and then waits at "
                           "one that only %u of the group's %u work-items reach",
                           group.barriers[0].consumers, group_size(item));
    report(item, item->parted_site, "barrier-divergence", message, NULL);
    free(message);
    return;
  }
  char *reason = explain_wait(item);
  char *message = format("%s; %u of the group's work-items have ended", reason, group.ended);
  report(item, item->wait_site, item->waits_at == 0 ? "barrier-divergence" : "deadlock", message, NULL);
  free(message);
  free(reason);
}

static int32_t leave(const struct item *item) {
  if (item->waits_at != ENDED) report_deadlock(item);
  bool was_stuck = group.ended < group_size(item);
  if (--group.present == 0 && was_stuck && !item->launch->check) end_failed_process(item->launch);
  return LEAVE;
}

ESIMD_EXPORT int32_t esimd_host_next_step(struct item *item) {
  /* The first to ask in a round decides for all, as all must agree on whether there is another. */
  if (item->round++ == group.round) {
    group.round++;
    group.is_over = group.ended == group_size(item) || !group.advanced;
    group.advanced = false;
  }
  if (group.is_over) return leave(item);
  uint32_t id = item->waits_at;
  if (id != RUNNING) {
    if (id >= BARRIER_COUNT || item->awaited_phase[id] > group.barriers[id].completed) return STAY;
    if (item->launch->check) checks_pass(item, id, item->awaited_phase[id]);
    item->awaited_phase[id] = NEVER;
    item->waits_at = RUNNING;
  }
  group.advanced = true;
  return item->resume_point;
}
