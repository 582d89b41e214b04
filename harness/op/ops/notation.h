/* Shorthand for the tables that define ops. op.h explains the fields. */
#pragma once

#include "op/data.h"

/* clang-format off */
#define CONSTANT(value) {OP_DRAW_CONSTANT, .a = (value)}
#define UNIFORM(low, high) {OP_DRAW_UNIFORM, .a = (low), .b = (high)}
#define INTEGERS(low, high) {OP_DRAW_INTEGERS, .a = (low), .b = (high)}
#define SIGNED(low, high) {OP_DRAW_SIGNED, .a = (low), .b = (high)}
#define OCTAVES(low, high) {OP_DRAW_OCTAVES, .a = (low), .b = (high)}
#define OUTLIERS(usual, largest) {OP_DRAW_OUTLIERS, .a = (usual), .b = (largest)}

/* An optional variable that is 0 or 1, and by default 0. */
#define FLAG(name, doc) {name, doc, OP_CHOICE, .high = 1, .plain = "0"}

/* The optional variable `type`, which may be any format of weights. */
#define WEIGHT_TYPE(doc) \
    {"type", doc, OP_TYPE, .types = OP_WEIGHT_TYPES | OP_NEWER_WEIGHT_TYPES, .on_request = OP_NEWER_WEIGHT_TYPES, \
     .plain = "f32"}

/* The recipe for a shape of many slices. Its other fields follow. */
#define TILED(...) {"tiled", .tiled = true, __VA_ARGS__}

/* A listed shape that only a kernel which names the variables and takes the types of `form` gets, so that a new form
 * changes no other kernel's cases. Such shapes come last in their list. */
#define FORM(form, rest) (form ";" rest)

#define SHAPES(...) (const char *const[]){__VA_ARGS__, NULL}
/* clang-format on */
