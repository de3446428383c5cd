/* The journal of a launch that is compared: each byte that any of its runs has written. */
#include <search.h>

#include "checks/checks.h"
#include "checks/compare/journal.h"

enum { MOST_PAGES = 1 << 17 }; /* 512 MiB, for which the journal takes 3 GiB */

static struct page *page_at(struct journal *journal, char *start) {
  if (journal->last && journal->last->start == start) return journal->last;
  struct page **found = tfind(&start, &journal->tree, by_start);
  if (found) return journal->last = *found;
  if ((journal->is_full = journal->count == MOST_PAGES)) return NULL;
  struct page *page = allocate(1, sizeof *page);
  page->start = start, page->older = journal->newest;
  add_to_tree(&journal->tree, page, by_start);
  journal->count++;
  return journal->last = journal->newest = page;
}

bool note_write(struct journal *journal, char *start, uint64_t size, uint32_t element_bytes, uint32_t site) {
  for (char *at = start; at < start + size;) {
    size_t i = (uintptr_t)at % PAGE_BYTES;
    struct page *page = page_at(journal, at - i);
    if (!page) return false;
    for (; i < PAGE_BYTES && at < start + size; i++, at++) {
      struct mark *mark = &page->marks[i];
      if (!mark->element_bytes) page->before[i] = page->after[WAY_IR][i] = page->after[WAY_BINARY][i] = *at;
      else if (journal->way != WAY_IR && (mark->way == WAY_IR || journal->way == WAY_VARIED)) continue;
      *mark = (struct mark){.site = site < NO_MARKED_SITE ? site : NO_MARKED_SITE,
                            .way = journal->way,
                            .element_bytes = element_bytes};
    }
  }
  return true;
}

void undo_writes(struct journal *journal) {
  for (struct page *page = journal->newest; page; page = page->older)
    for (size_t i = 0; i < PAGE_BYTES; i++) {
      if (!page->marks[i].element_bytes) continue;
      if (journal->way != WAY_VARIED) page->after[journal->way][i] = page->start[i];
      page->start[i] = page->before[i];
    }
}

void redo_writes(const struct journal *journal) {
  for (struct page *page = journal->newest; page; page = page->older)
    for (size_t i = 0; i < PAGE_BYTES; i++)
      if (page->marks[i].element_bytes) page->start[i] = page->after[WAY_IR][i];
}

void close_journal(struct journal *journal) { tdestroy(journal->tree, free); }

/* Machine code has no shadows in its registers, so all that it stores counts as defined. */
void judge_store(struct item *item, struct message *message, const int64_t *) {
  const struct command *command = item->launch->command;
  FOR_EACH_LANE(access) {
    const struct extent *extent = access.extent;
    bool is_shared = is_placed(extent) ? !is_slm(extent) && extent->kind != MEMORY_PRIVATE && clip(&access)
                                       : message->variables != NULL;
    if (!is_shared) continue;
    char *start = real_address(&access, access.address);
    if (item->launch->shadow && command->code->traits & TRAIT_IS_BINARY)
      mark_shadow(NULL, (uintptr_t)start, access.bytes, 0);
    if (command->journal &&
        !note_write(command->journal, start, access.bytes, message->element_bytes, access.site))
      message->enabled[access.lane] = !command->is_rerun; /* which could not be undone */
  }
}
