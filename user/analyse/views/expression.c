// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/expression.h"

#include <ctype.h>
#include <math.h>

#include "model/counter_name.h"
#include "util/alloc.h"
#include "util/scope.h"

#define MAX_NAME_LENGTH 256

enum operation {
	PUSH_NUMBER,
	PUSH_COUNTER,
	PUSH_METER,
	PUSH_INPUT,
	ADD = '+',
	SUBTRACT = '-',
	MULTIPLY = '*',
	DIVIDE = '/'
};

/* Steps are in postfix order. */
struct expression_step {
	enum operation operation;
	uint32_t index; /* of a counter or a meter, or into input_names */
	double number;
};

static const char *const input_names[] = { "samples", "entries", "wall", "ops" };

struct expression_parser {
	struct expression *expression;
	const struct catalog *catalog;
	const char *text;
	const char *at;
	unsigned int depth;
	struct error *err;
};

static void emit(struct expression *expression, enum operation operation, uint32_t index,
		 double number)
{
	vec_push(&expression->steps, (struct expression_step){ operation, index, number });
	if (operation == PUSH_COUNTER)
		vec_push(&expression->counters, index);
	if (operation == PUSH_METER)
		vec_push(&expression->meters, index);
}

static char peek(struct expression_parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

static int fail_here(const struct expression_parser *parser)
{
	return fail_within(parser->err, "at column %td", parser->at - parser->text + 1);
}

static int expected(const struct expression_parser *parser, const char *what)
{
	error_set(parser->err, EINVAL, "expected %s", what);
	return fail_here(parser);
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == ':' || c == '.' || c & 0x80;
}

static bool emit_name(struct expression_parser *parser, const char *start, size_t length)
{
	auto_free char *name = alloc_printf("%.*s", (int)length, start);
	int counter = counter_find(parser->catalog, name);
	int meter = meters_find(&parser->catalog->meters, name);

	if (meter >= 0 && catalog_find_counter(parser->catalog, name) < 0) {
		emit(parser->expression, PUSH_METER, meter, 0);
		return true;
	}
	if (counter >= 0) {
		emit(parser->expression, PUSH_COUNTER, counter, 0);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(input_names); i++) {
		if (!strcmp(name, input_names[i])) {
			emit(parser->expression, PUSH_INPUT, i, 0);
			return true;
		}
	}
	return false;
}

static int refuse_name(const struct expression_parser *parser, const char *start, size_t length)
{
	auto_free char *name = alloc_printf("%.*s", (int)length, start);

	counter_choose(parser->catalog, name, parser->err);
	return fail_here(parser);
}

/* Names may hold '-', '/' and spaces, so the longest one that fits wins over an operator. */
static int parse_name(struct expression_parser *parser)
{
	const char *start = parser->at;
	size_t length;

	for (length = strnlen(start, MAX_NAME_LENGTH); length; length--) {
		if (!(is_name_character(start[length - 1]) && is_name_character(start[length])) &&
		    emit_name(parser, start, length)) {
			parser->at += length;
			return 0;
		}
	}
	while (is_name_character(start[length]) || (length && start[length] == '-'))
		length++;
	return length ? refuse_name(parser, start, length) :
			expected(parser, "a counter, a number or '('");
}

static int parse_quoted_name(struct expression_parser *parser)
{
	const char *start = parser->at + 1, *end = strchr(start, *parser->at);

	if (!end)
		return expected(parser, "a closing quote for this one");
	if (!emit_name(parser, start, end - start))
		return refuse_name(parser, start, end - start);
	parser->at = end + 1;
	return 0;
}

static int parse_number(struct expression_parser *parser)
{
	char *end;
	double number = strtod(parser->at, &end);

	if (end == parser->at || is_name_character(*end))
		return parse_name(parser);
	emit(parser->expression, PUSH_NUMBER, 0, number);
	parser->at = end;
	return 0;
}

static int parse_chain(struct expression_parser *parser, bool is_sum);

/* NOLINTBEGIN(misc-no-recursion): MAX_EXPRESSION_DEPTH bounds it */
static int parse_operand(struct expression_parser *parser)
{
	char first = peek(parser);
	int status;

	if (first == '"' || first == '\'')
		return parse_quoted_name(parser);
	if (isdigit((unsigned char)first) || first == '.')
		return parse_number(parser);
	if (first != '(' && first != '-')
		return parse_name(parser);
	if (parser->depth == MAX_EXPRESSION_DEPTH) {
		error_set(parser->err, E2BIG, "nested deeper than the limit of %d",
			  MAX_EXPRESSION_DEPTH);
		return fail_here(parser);
	}
	parser->at++;
	parser->depth++;
	if (first == '-')
		emit(parser->expression, PUSH_NUMBER, 0, 0);
	status = first == '-' ? parse_operand(parser) : parse_chain(parser, true);
	parser->depth--;
	if (status < 0)
		return status;
	if (first == '-')
		emit(parser->expression, SUBTRACT, 0, 0);
	else if (peek(parser) == ')')
		parser->at++;
	else
		return expected(parser, "an operator or ')'");
	return 0;
}

/* A sum of products, or a product of operands. */
static int parse_chain(struct expression_parser *parser, bool is_sum)
{
	int status = is_sum ? parse_chain(parser, false) : parse_operand(parser);

	while (status >= 0 && peek(parser) && strchr(is_sum ? "+-" : "*/", *parser->at)) {
		enum operation operation = (unsigned char)*parser->at++;

		status = is_sum ? parse_chain(parser, false) : parse_operand(parser);
		emit(parser->expression, operation, 0, 0);
	}
	return status;
}
/* NOLINTEND(misc-no-recursion) */

int expression_init(struct expression *expression, const struct catalog *catalog, const char *text,
		    size_t start, struct error *err)
{
	struct expression_parser parser = { expression, catalog, text, text + start, 0, err };
	int status;

	*expression = (struct expression){ 0 };
	status = parse_chain(&parser, true);
	if (status >= 0 && peek(&parser))
		status = expected(&parser, "one of + - * /");
	if (status < 0)
		expression_fini(expression);
	return status;
}

void expression_init_ratio(struct expression *expression, uint32_t numerator, uint32_t denominator,
			   double scale)
{
	*expression = (struct expression){ 0 };
	emit(expression, PUSH_NUMBER, 0, scale);
	emit(expression, PUSH_COUNTER, numerator, 0);
	emit(expression, MULTIPLY, 0, 0);
	emit(expression, PUSH_COUNTER, denominator, 0);
	emit(expression, DIVIDE, 0, 0);
}

void expression_fini(struct expression *expression)
{
	vec_fini(&expression->steps);
	vec_fini(&expression->counters);
	vec_fini(&expression->meters);
}

static double combine(enum operation operation, double a, double b)
{
	if (operation == DIVIDE)
		return b == 0 ? NAN : a / b;
	if (operation == MULTIPLY)
		return a * b;
	return operation == ADD ? a + b : a - b;
}

double expression_value(const struct expression *expression, const struct expression_inputs *inputs)
{
	const double others[] = { inputs->samples, inputs->entries, inputs->wall_ns,
				  inputs->operations };
	/* Each level of nesting can leave a sum and a product waiting. */
	double stack[2 * (MAX_EXPRESSION_DEPTH + 2)] = { 0 };
	size_t depth = 0;

	vec_for_each(step, &expression->steps) {
		if (step->operation == PUSH_NUMBER) {
			stack[depth++] = step->number;
		} else if (step->operation == PUSH_COUNTER) {
			stack[depth++] = inputs->counters[step->index];
		} else if (step->operation == PUSH_METER) {
			stack[depth++] = inputs->meters ? inputs->meters[step->index] : NAN;
		} else if (step->operation == PUSH_INPUT) {
			stack[depth++] = others[step->index];
		} else if (depth >= 2) {
			depth--;
			stack[depth - 1] = combine(step->operation, stack[depth - 1], stack[depth]);
		}
	}
	return isfinite(stack[0]) ? stack[0] : NAN;
}
