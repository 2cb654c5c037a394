/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_TREE_H
#define OUTPUT_HTML_TREE_H

#include "output/flame_view.h"
#include "output/html/values.h"

/* The data of flame.js: the widest nodes, in preorder, and their frames. */
void html_tree(struct json *json, const struct flame_view *view);

#endif
