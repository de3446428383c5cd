/* Findings go to a file that records.py reads. Each is its struct, and then its texts. It is counted through
   a mapping of the file, so that the count is right even if the process then crashes. */
#include "base/findings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/server.h"

enum { FILE_LIMIT = 64 << 20, MOST_FROM_HANDLERS = 1 << 12, PIECES = TEXT_COUNT + 2 };

struct findings {
  struct lock lock;
  char *path;                /* a pattern until the first finding */
  _Atomic bool has_findings; /* as opposed to counts of launches */
  struct file {
    int number;
    char *mapping;
    size_t size;
    void *tallies;
  } file;
};

struct tally {
  uint64_t key[3];
  struct finding *stored;
};

struct findings *open_findings(const char *folder) {
  return duplicate(&(struct findings){.path = format("%s/XXXXXX", folder)}, sizeof(struct findings));
}

static void close_file(struct file *file) {
  if (file->mapping) munmap(file->mapping, FILE_LIMIT);
  if (file->number > 0) close(file->number);
  tdestroy(file->tallies, free);
  *file = (struct file){0};
}

bool has_findings(struct findings *findings) { return findings->has_findings; }

bool restart_findings(struct findings *findings, bool is_due) {
  HOLD(&findings->lock);
  bool had_findings = findings->has_findings;
  findings->has_findings = false;
  if (had_findings || is_due) close_file(&findings->file), strcpy(strrchr(findings->path, '/'), "/XXXXXX");
  return had_findings;
}

void close_findings(struct findings *findings) {
  close_file(&findings->file), free(findings->path), free(findings);
}

/* Gives the pieces of a new record, and sets its length. */
static void lay_out(struct finding *finding, struct iovec pieces[PIECES]) {
  static const uint64_t padding;
  const char *texts[] = TEXTS_OF(finding);
  pieces[0] = (struct iovec){finding, finding->length = sizeof *finding};
  for (size_t i = 0; i < TEXT_COUNT; i++) {
    pieces[1 + i] = (struct iovec){(char *)texts[i] ?: "", strlen(texts[i] ?: "") + 1};
    finding->length += pieces[1 + i].iov_len;
  }
  pieces[PIECES - 1] = (struct iovec){(void *)&padding, -finding->length % sizeof padding};
  finding->length += pieces[PIECES - 1].iov_len, finding->count = 1;
}

static bool create_file(struct file *file, char *path) {
  if (file->number) return false; /* another thread has just failed to */
  if ((file->number = above_standard_streams(mkostemp(path, O_CLOEXEC))) < 0) return false;
  flock(file->number, LOCK_SH); /* tells inbox.py that the file may still grow */
  char *mapping = mmap(NULL, FILE_LIMIT, PROT_READ | PROT_WRITE, MAP_SHARED, file->number, 0);
  return mapping != MAP_FAILED && (file->mapping = mapping);
}

/* A finding that cannot be stored must not pass for a clean run. */
static struct finding *store(struct file *file, char *path, struct finding finding) {
  struct iovec pieces[PIECES];
  lay_out(&finding, pieces);
  errno = ENOSPC; /* for one that fits only in part */
  if (!(file->mapping || create_file(file, path)) || file->size + finding.length > FILE_LIMIT ||
      pwritev(file->number, pieces, PIECES, file->size) != (ssize_t)finding.length)
    die(format(FAILURE_CANNOT_STORE, path));
  file->size += finding.length;
  return (struct finding *)(file->mapping + file->size - finding.length);
}

/* Two sites are one pair in either order. */
static struct tally tally_of(const struct finding *finding, uint64_t code) {
  uint64_t own = finding->own.site_number, other = finding->other.site_number, hash = 0;
  const char *texts[] = TEXTS_OF(finding);
  for (size_t i = 0; !code && i < TEXT_COUNT; i++) /* FNV-1a */
    for (const char *at = texts[i]; at && *at; at++) hash = (hash ^ *at) * UINT64_C(0x100000001b3);
  uint64_t what = finding->problem << 2 | finding->is_warning << 1 | finding->is_withheld;
  return (struct tally){{code ?: hash, own < other ? own << 32 | other : other << 32 | own, what}, NULL};
}

static int compare(const void *left, const void *right) { return memcmp(left, right, 3 * sizeof(uint64_t)); }

bool has_recorded(struct findings *findings, const struct finding *finding, uint64_t code) {
  struct tally tally = tally_of(finding, code);
  HOLD(&findings->lock);
  return tfind(&tally, &findings->file.tallies, compare);
}

static bool is_new(struct findings *findings, const struct finding *finding, struct tally tally) {
  HOLD(&findings->lock);
  struct tally **known = tfind(&tally, &findings->file.tallies, compare);
  if (known) (*known)->stored->count++;
  for (size_t i = 0; known && finding->problem == PROBLEM_TRAFFIC && i < LENGTH(finding->facts); i++)
    (*known)->stored->facts[i] += finding->facts[i];
  if (known) return false;
  tally.stored = store(&findings->file, findings->path, *finding);
  add_to_tree(&findings->file.tallies, duplicate(&tally, sizeof tally), compare);
  if (finding->problem >= FIRST_FINDING) findings->has_findings = true;
  return true;
}

/* Where a debugger stops. */
ESIMD_EXPORT __attribute__((noinline, optnone)) void esimd_finding(const char *words) { (void)words; }

static char *ask_for_words(enum request request, struct finding finding) {
  struct iovec pieces[PIECES];
  struct bytes whole = {0};
  lay_out(&finding, pieces);
  for (size_t i = 0; i < PIECES; i++) append(&whole, pieces[i].iov_base, pieces[i].iov_len);
  struct bytes answer = ASK(request, whole);
  free(whole.data);
  return required(answer).data;
}

char *worded(struct finding finding) { return ask_for_words(REQUEST_MESSAGE, finding); }

void record(struct findings *findings, const struct finding *finding, uint64_t code) {
  if (!is_new(findings, finding, tally_of(finding, code)) || !process.is_debugged) return;
  char *words = ask_for_words(REQUEST_HEADLINE, *finding);
  if (*words) esimd_finding(words);
  free(words);
}

static pid_t judged; /* and not its forks */

static void judge(int status, void *findings) {
  if (status || getpid() != judged || !has_findings(findings)) return;
  char processes[32];
  snprintf(processes, sizeof processes, "%d %d", judged, getppid());
  char *reason =
      ASK(REQUEST_VERDICT, text_bytes(((struct findings *)findings)->path), text_bytes(processes)).data;
  if (!reason || !*reason) return free(reason);
  fprintf(stderr, COMMAND_PREFIX FAILURE_OF_A_CHILD "\n", program_invocation_short_name, reason);
  free(reason), exit(1); /* glibc goes on with the other handlers */
}

void fail_at_exit_for(struct findings *findings) { judged = getpid(), on_exit(judge, findings); }

void record_from_handler(const struct finding *finding) {
  static _Atomic unsigned count;
  struct finding copy = *finding;
  struct iovec pieces[PIECES];
  char path[PATH_MAX];
  if (!process.findings || count++ > MOST_FROM_HANDLERS) return;
  lay_out(&copy, pieces);
  snprintf(path, sizeof path, "%s/signals-%d", process.folder, getpid());
  int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  writev(file, pieces, PIECES);
  close(file);
  process.findings->has_findings = true;
  if (process.is_debugged) esimd_finding("");
}
