/* Copies and fills of USM: their bounds, their footprints, and what they do to the shadows. */
#include "checks/host/tasks.h"

static bool is_usm_at(uint64_t address, struct allocation *found) {
  return find_allocation(address, 0, found) && !(found->is_released && is_readable((char *)address, 1));
}

static bool is_device_usm(uint64_t address, struct allocation *found) {
  return is_usm_at(address, found) && found->memory.kind == MEMORY_DEVICE;
}

static void judge_side(struct transfer *transfer, uint64_t address, enum access_kind kind) {
  struct allocation found;
  if (!is_usm_at(address, &found)) return;
  uint64_t room = found.memory.start + found.memory.size - address;
  if (!found.is_freed && transfer->size <= room) return;
  record(process.findings,
         &(struct finding){.problem = found.is_freed ? PROBLEM_COPY_OF_FREED : PROBLEM_COPY_OUTSIDE,
                           .own = {.site = transfer->site, .size = transfer->size, .access = kind},
                           .memory = found.memory,
                           .address = address},
         0);
  if (transfer->size > room) transfer->size = room;
}

void judge_transfer(struct transfer *transfer) {
  judge_side(transfer, transfer->source, ACCESS_READ);
  judge_side(transfer, transfer->target, ACCESS_WRITE);
}

void note_transfer(uint64_t serial, const struct transfer *transfer) {
  struct span *spans = allocate(2, sizeof *spans), borrowed = {0};
  size_t count = 0;
  for (enum access_kind kind = ACCESS_READ; transfer->size && kind <= ACCESS_WRITE; kind++) {
    uint64_t start = kind == ACCESS_READ ? transfer->source : transfer->target;
    struct span side = {start, start + transfer->size, transfer->site, 0, kind};
    if (is_usm_at(start, &(struct allocation){0})) spans[count++] = side;
    else if (start) borrowed = side;
  }
  set_footprint(serial, spans, count);
  HOLD(&timeline_lock);
  struct task *task = find_task(serial);
  if (task && task->is_open && (task->borrowed = borrowed).end) borrowing_tasks++;
}

/* Most blocks are not, so they are first looked for without the lock. */
bool is_borrowed(uint64_t start, uint64_t size) {
  FOR_EACH_TASK(task) {
    if (__atomic_load_n(&task->borrowed.end, __ATOMIC_RELAXED) <= start) continue;
    if (__atomic_load_n(&task->borrowed.start, __ATOMIC_RELAXED) >= start + size) continue;
    HOLD(&timeline_lock);
    if (task->borrowed.end <= start || task->borrowed.start >= start + size) continue;
    record(process.findings, &RECORD(BORROWED_FREED, .own = side_of(task, &task->borrowed)), 0);
    return true;
  }
  return false;
}

void move_shadow(void *argument) {
  const struct transfer *transfer = argument;
  struct allocation found;
  if (!is_device_usm(transfer->target, &found)) return;
  if (is_device_usm(transfer->source, &found))
    copy_shadow(NULL, transfer->target, transfer->source, transfer->size);
  else mark_shadow(NULL, transfer->target, transfer->size, 0);
}

void define_rectangle(void *argument) {
  const struct rectangle *area = argument;
  struct allocation found;
  if (!is_device_usm(area->start, &found)) return;
  for (uint64_t z = 0, end = found.memory.start + found.memory.size; z < area->size[2]; z++)
    for (uint64_t y = 0, at; y < area->size[1] && (at = area->start + z * area->slice + y * area->row) < end;
         y++)
      mark_shadow(NULL, at, area->size[0] < end - at ? area->size[0] : end - at, 0);
}
