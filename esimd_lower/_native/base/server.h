/* Requests to server.py, in the encoding of wire.py. */
#pragma once

#include "base/base.h"

void append(struct bytes *to, const void *data, size_t size);
void append_string(struct bytes *to, const void *data, size_t size);
uint64_t read_number(struct bytes *rest);
struct bytes read_string(struct bytes *rest); /* points into `rest`, and is aligned for any struct */

static inline struct bytes text_bytes(const char *text) {
  return (struct bytes){(char *)text, strlen(text ?: "")};
}

/* The caller frees the answer. It has no data if the server has failed. */
struct bytes ask_server(enum request request, const struct bytes *parts, size_t count);
#define ASK(request, ...)                                                                                    \
  ask_server(request, (struct bytes[]){__VA_ARGS__}, LENGTH(((struct bytes[]){__VA_ARGS__})))

struct bytes required(struct bytes answer); /* dies if it has none */
