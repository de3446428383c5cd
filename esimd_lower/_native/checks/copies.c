/* Copies and fills of USM: their bounds, their footprints, and what they do to the shadows. */
#include <inttypes.h>
#include <string.h>

#include "host.h"

struct transfer {
  uint64_t target, source, size; /* no source for a fill */
};

static bool is_usm(uint64_t address, struct allocation *found) {
  return find_allocation(address, found) && address - found->start < found->size;
}

/* Returns how many of the bytes may be touched. */
static uint64_t judge(uint64_t address, uint64_t size, const char *verb) {
  struct allocation found;
  if (!is_usm(address, &found)) return size;
  uint64_t room = found.start + found.size - address;
  if (!found.freed && size <= room) return size;
  char *place = usm_place(address);
  char *message = format("a copy or fill %s %" PRIu64 " bytes at %s%s", verb, size, place,
                         found.freed ? ", which has been freed" : ", and so passes its end");
  report_on_host(found.freed ? "use-after-free" : "out-of-bounds", host_site(), message, NULL);
  free(place);
  return size < room ? size : room;
}

static void move_shadow(void *argument) {
  const struct transfer *transfer = argument;
  struct allocation found;
  if (!is_usm(transfer->target, &found) || !is_device_usm(&found)) return;
  if (is_usm(transfer->source, &found) && is_device_usm(&found))
    copy_shadow(NULL, transfer->target, transfer->source, transfer->size);
  else mark_shadow(NULL, transfer->target, transfer->size, 0);
}

static void note_footprint(uint64_t serial, struct transfer transfer) {
  struct span sides[] = {{transfer.source, transfer.source + transfer.size, 0, ACCESS_READ},
                         {transfer.target, transfer.target + transfer.size, 0, ACCESS_WRITE}};
  struct footprint footprint = {allocate(2, sizeof *sides), 0, allocate(1, sizeof(char *)), 1,
                                format("%s", "")};
  struct span borrowed = {0};
  footprint.sites[0] = host_site();
  for (struct span *side = sides + !transfer.source; side < sides + 2; side++)
    if (!is_usm(side->start, &(struct allocation){0})) borrowed = *side;
    else if (settings.target.check & CHECK_RACES) footprint.spans[footprint.count++] = *side;
  lock_timeline();
  struct task *task = find_task(serial);
  if (task && (task->borrowed = borrowed).end) borrowing_tasks++;
  if (task) set_footprint(task, footprint);
  else free_footprint(&footprint);
  unlock_timeline();
}

void check_transfer(struct enqueueing *command, void *target, const void *source, size_t *size) {
  if (!command->task || !*size) return;
  *size = judge((uintptr_t)target, judge((uintptr_t)source, *size, "reads"), "writes");
  struct transfer transfer = {(uintptr_t)target, (uintptr_t)source, *size};
  note_footprint(command->task, transfer);
  if (settings.target.check & CHECK_UNINIT) run_first(command, move_shadow, &transfer, sizeof transfer);
}

bool is_usm_address(const void *address) { return is_usm((uintptr_t)address, &(struct allocation){0}); }

struct rectangle {
  uint64_t start, size[3], row, slice;
};

static void mark_rectangle(void *argument) {
  const struct rectangle *area = argument;
  struct allocation found;
  if (!is_usm(area->start, &found) || !is_device_usm(&found)) return;
  for (uint64_t z = 0, end = found.start + found.size; z < area->size[2]; z++)
    for (uint64_t y = 0, at; y < area->size[1] && (at = area->start + z * area->slice + y * area->row) < end;
         y++)
      mark_shadow(NULL, at, area->size[0] < end - at ? area->size[0] : end - at, 0);
}

void note_rectangle_written(struct enqueueing *command, void *target, const size_t corner[3],
                            const size_t size[3], size_t row, size_t slice) {
  if (!(settings.target.check & CHECK_UNINIT) || !is_usm_address(target)) return;
  row = row ?: size[0], slice = slice ?: row * size[1];
  uint64_t start = (uintptr_t)target + corner[0] + corner[1] * row + corner[2] * slice;
  struct rectangle area = {start, {size[0], size[1], size[2]}, row, slice};
  run_first(command, mark_rectangle, &area, sizeof area);
}

void check_freeing(uint64_t start, uint64_t size) {
  for (struct task *task = tasks; task < tasks + MOST_TASKS; task++) {
    if (__atomic_load_n(&task->borrowed.end, __ATOMIC_RELAXED) <= start) continue;
    lock_timeline();
    cl_event event = start < task->borrowed.end && task->borrowed.start < start + size ? task->event : NULL;
    if (event) {
      report_on_host("use-after-free", format("%s", task->footprint.sites[0]),
                     format("the %s of this copy of %" PRIu64
                            " bytes is freed before anything has waited for the copy",
                            task->borrowed.kind == ACCESS_READ ? "source" : "target",
                            task->borrowed.end - task->borrowed.start),
                     NULL);
      next.clRetainEvent(event);
      close_task(task);
    }
    unlock_timeline();
    if (event) next.clWaitForEvents(1, &event), next.clReleaseEvent(event);
  }
}
