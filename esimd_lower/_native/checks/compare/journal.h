/* What journal.c keeps for comparing.c. */
#pragma once

#include "base/base.h"

enum { NO_MARKED_SITE = (1 << 18) - 1 };

struct page {
  char *start;
  struct page *older;
  char before[PAGE_BYTES], after[WAY_BINARY + 1][PAGE_BYTES];
  /* The IR's last store to each byte, or else that of the first way that wrote it. */
  struct __attribute__((packed)) mark {
    uint32_t site : 18, way : 2;
    uint32_t element_bytes : 4; /* zero if nothing has written it */
  } marks[PAGE_BYTES];
};

struct journal {
  enum way way; /* of the run that is under way */
  bool is_full;
  void *tree;
  struct page *newest, *last;
  size_t count;
};

/* Call before the bytes change. False if the journal is full. */
bool note_write(struct journal *journal, char *start, uint64_t size, uint32_t element_bytes, uint32_t site);
void undo_writes(struct journal *journal); /* and keep what the run has left, unless it was a varied one */
void redo_writes(const struct journal *journal);
void close_journal(struct journal *journal);
