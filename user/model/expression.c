// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/expression.h"

#include <ctype.h>
#include <math.h>

#include "model/counter_name.h"
#include "util/alloc.h"
#include "util/scope.h"

#define MAX_NAME_LENGTH 256

/* A binary operator is its own character. */
enum operation {
	NUMBER,
	COUNTER,
	METER,
	INPUT,
	UNDEFINED,
	CHOOSE, /* the first operand if the third is not 0, else the second */
	LEAST,
	MOST,
	RATIO_OR_ZERO
};

/* Each step comes after its operands. */
struct expression_step {
	enum operation operation;
	/* Earlier steps; or first the index of a counter, a meter, an input or a name. */
	uint32_t operands[3];
	double number;
};

static const char *const input_names[] = { "samples", "entries", "wall", "ops" };

/* The binary operators, from the loosest. */
static const char *const levels[] = { "|", "^", "&", "<>", "+-", "*/%" };

struct expression_parser {
	struct expression *expression;
	const struct catalog *catalog;
	const char *text;
	const char *at;
	unsigned int depth;
	struct error *err;

	/* Only in a formula. */
	name_definer *define;
	void *context;
	struct strings names;
	id_vec named_steps; /* by name: its step plus one, so that each is parsed once */
};

static size_t operand_count(enum operation operation)
{
	return operation < CHOOSE ? 0 : operation == CHOOSE ? 3 : 2;
}

static double combine(enum operation operation, double a, double b, double condition)
{
	if (operation == CHOOSE)
		return isnan(condition) ? NAN : condition ? a : b;
	if (isnan(a) || isnan(b))
		return NAN;
	switch ((int)operation) {
	case LEAST:
		return fmin(a, b);
	case MOST:
		return fmax(a, b);
	case RATIO_OR_ZERO:
		return b == 0 ? 0 : a / b;
	case '|':
		return a || b;
	case '^':
		return !a != !b;
	case '&':
		return a && b;
	case '<':
		return a < b;
	case '>':
		return a > b;
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '%':
		return fmod(trunc(a), trunc(b));
	default:
		return b == 0 ? NAN : a / b;
	}
}

/* These and the parse_*() functions return the step that has their value. */
static int add_leaf(struct expression *expression, enum operation operation, uint32_t index,
		    double number)
{
	vec_push(&expression->steps, (struct expression_step){ operation, { index }, number });
	return (int)expression->steps.count - 1;
}

/* Constants are worked out at once, so that a branch that is never taken needs no counters. */
static int add_step(struct expression *expression, enum operation operation, int a, int b,
		    int condition)
{
	const struct expression_step *steps = expression->steps.items;

	if (operation == CHOOSE && steps[condition].operation == NUMBER)
		return steps[condition].number ? a : b;
	if (operation != CHOOSE && steps[a].operation == NUMBER && steps[b].operation == NUMBER)
		return add_leaf(expression, NUMBER, 0,
				combine(operation, steps[a].number, steps[b].number, 0));
	vec_push(&expression->steps, (struct expression_step){ operation, { a, b, condition }, 0 });
	return (int)expression->steps.count - 1;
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

/* Step over @word if it comes next, and is not the start of a longer name. */
static bool accept(struct expression_parser *parser, const char *word)
{
	size_t length = strlen(word);

	peek(parser);
	if (strncmp(parser->at, word, length) != 0 ||
	    (is_name_character(word[length - 1]) && is_name_character(parser->at[length])))
		return false;
	parser->at += length;
	return true;
}

/* Negative if it is no input's name. */
static int add_input(struct expression_parser *parser, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(input_names); i++) {
		if (!strcmp(name, input_names[i]))
			return add_leaf(parser->expression, INPUT, i, 0);
	}
	return -1;
}

static int add_name(struct expression_parser *parser, const char *start, size_t length)
{
	auto_free char *name = alloc_printf("%.*s", (int)length, start);
	int counter = counter_find(parser->catalog, name);
	int meter = meters_find(&parser->catalog->meters, name);

	if (meter >= 0 && catalog_find_counter(parser->catalog, name) < 0)
		return add_leaf(parser->expression, METER, meter, 0);
	return counter >= 0 ? add_leaf(parser->expression, COUNTER, counter, 0) :
			      add_input(parser, name);
}

static int refuse_name(const struct expression_parser *parser, const char *start, size_t length)
{
	auto_free char *name = alloc_printf("%.*s", (int)length, start);

	counter_choose(parser->catalog, name, parser->err);
	return fail_here(parser);
}

/* Names may hold '-', '/' and spaces, so the longest one that fits wins over an operator. */
static int parse_typed_name(struct expression_parser *parser)
{
	const char *start = parser->at;
	size_t length;
	int step;

	for (length = strnlen(start, MAX_NAME_LENGTH); length; length--) {
		if (!(is_name_character(start[length - 1]) && is_name_character(start[length])) &&
		    (step = add_name(parser, start, length)) >= 0) {
			parser->at += length;
			return step;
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
	int step;

	if (!end)
		return expected(parser, "a closing quote for this one");
	step = add_name(parser, start, end - start);
	if (step < 0)
		return refuse_name(parser, start, end - start);
	parser->at = end + 1;
	return step;
}

/*
 * As in "cpu@EVENT\,cmask\=1@", where '@' stands for '/'. A question about the machine, such as
 * "#smt_on" or "has_event(NAME)", is one name.
 */
static uint32_t read_formula_name(struct expression_parser *parser)
{
	char name[MAX_NAME_LENGTH];
	bool in_call = false;
	size_t length = 0;

	for (; *parser->at && length < sizeof(name); parser->at++) {
		char c = *parser->at;

		if (c == '\\' && parser->at[1])
			c = *++parser->at;
		else if (c == (in_call ? ')' : '(') && length)
			in_call = !in_call;
		else if (!is_name_character(c) && !strchr("#@?", c))
			break;
		name[length++] = (char)(c == '@' ? '/' : tolower((unsigned char)c));
	}
	return length ? strings_intern_bytes(&parser->names, name, length) : 0;
}

static int parse_whole(struct expression_parser *parser);
static int parse_choice(struct expression_parser *parser);

/* NOLINTBEGIN(misc-no-recursion): MAX_EXPRESSION_DEPTH bounds it */
static int parse_deeper(struct expression_parser *parser,
			int (*parse)(struct expression_parser *parser))
{
	int step;

	if (parser->depth == MAX_EXPRESSION_DEPTH) {
		error_set(parser->err, E2BIG, "nested deeper than the limit of %d",
			  MAX_EXPRESSION_DEPTH);
		return fail_here(parser);
	}
	parser->depth++;
	step = parse(parser);
	parser->depth--;
	return step;
}

static int parse_formula_name(struct expression_parser *parser)
{
	uint32_t id = read_formula_name(parser);
	const char *text = parser->text, *at = parser->at, *name, *definition;
	int step;

	if (!id)
		return expected(parser, "a name, a number or '('");
	if (*vec_slot(&parser->named_steps, id))
		return (int)parser->named_steps.items[id] - 1;
	name = strings_text(&parser->names, id);
	step = strcmp(name, "nan") ? add_input(parser, name) :
				     add_leaf(parser->expression, NUMBER, 0, NAN);
	if (step >= 0)
		return step;
	definition = parser->define(parser->context, name);
	if (!definition)
		return add_leaf(parser->expression, UNDEFINED, id, 0);
	parser->text = parser->at = definition;
	step = parse_deeper(parser, parse_whole);
	parser->text = text;
	parser->at = at;
	parser->named_steps.items[id] = MAX(step + 1, 0);
	return step;
}

static int parse_call(struct expression_parser *parser, enum operation operation)
{
	int a = parse_deeper(parser, parse_choice), b;

	if (a < 0)
		return a;
	if (!accept(parser, ","))
		return expected(parser, "an operator or ','");
	b = parse_deeper(parser, parse_choice);
	if (b < 0)
		return b;
	return accept(parser, ")") ? add_step(parser->expression, operation, a, b, 0) :
				     expected(parser, "an operator or ')'");
}

static int parse_operand(struct expression_parser *parser)
{
	char first = peek(parser), *end = NULL;
	double number =
		isdigit((unsigned char)first) || first == '.' ? strtod(parser->at, &end) : 0;
	int step;

	if (end && end != parser->at && !is_name_character(*end)) {
		parser->at = end;
		return add_leaf(parser->expression, NUMBER, 0, number);
	}
	if (first == '"' || first == '\'')
		return parse_quoted_name(parser);
	if (accept(parser, "-")) {
		step = parse_deeper(parser, parse_operand);
		return step < 0 ? step :
				  add_step(parser->expression, '-',
					   add_leaf(parser->expression, NUMBER, 0, 0), step, 0);
	}
	if (accept(parser, "(")) {
		step = parse_deeper(parser, parse_choice);
		return step < 0 || accept(parser, ")") ? step :
							 expected(parser, "an operator or ')'");
	}
	if (accept(parser, "min("))
		return parse_call(parser, LEAST);
	if (accept(parser, "max("))
		return parse_call(parser, MOST);
	if (accept(parser, "d_ratio("))
		return parse_call(parser, RATIO_OR_ZERO);
	return parser->define ? parse_formula_name(parser) : parse_typed_name(parser);
}

static int parse_level(struct expression_parser *parser, size_t level)
{
	int left;

	if (level == ARRAY_SIZE(levels))
		return parse_operand(parser);
	left = parse_level(parser, level + 1);
	while (left >= 0 && peek(parser) && strchr(levels[level], *parser->at)) {
		enum operation operation = (unsigned char)*parser->at++;
		int right = parse_level(parser, level + 1);

		left = right < 0 ? right : add_step(parser->expression, operation, left, right, 0);
	}
	return left;
}

static int parse_choice(struct expression_parser *parser)
{
	int first = parse_level(parser, 0), condition, other;

	if (first < 0 || !accept(parser, "if"))
		return first;
	condition = parse_level(parser, 0);
	if (condition < 0)
		return condition;
	if (!accept(parser, "else"))
		return expected(parser, "'else'");
	other = parse_deeper(parser, parse_choice);
	return other < 0 ? other : add_step(parser->expression, CHOOSE, first, other, condition);
}

static int parse_whole(struct expression_parser *parser)
{
	int step = parse_choice(parser);

	return step >= 0 && peek(parser) ? expected(parser, "one of + - * /") : step;
}
/* NOLINTEND(misc-no-recursion) */

/* Keep only the steps that lead to @result, and list their counters. */
static int prune(struct expression_parser *parser, size_t result)
{
	struct expression *expression = parser->expression;
	struct expression_step *steps = expression->steps.items;
	auto_free uint32_t *places = alloc_zeroed(result + 1, sizeof(*places));

	places[result] = 1;
	for (size_t at = result + 1; at--;) {
		for (size_t i = 0; places[at] && i < operand_count(steps[at].operation); i++)
			places[steps[at].operands[i]] = 1;
	}
	expression->steps.count = 0;
	for (size_t at = 0; at <= result; at++) {
		struct expression_step step = steps[at];

		if (!places[at])
			continue;
		if (step.operation == UNDEFINED)
			return fail(parser->err, ENOENT, "it needs '%s', which is not known here",
				    strings_text(&parser->names, step.operands[0]));
		if (step.operation == COUNTER &&
		    !ids_contain(&expression->counters, step.operands[0]))
			vec_push(&expression->counters, step.operands[0]);
		if (step.operation == METER)
			vec_push(&expression->meters, step.operands[0]);
		for (size_t i = 0; i < operand_count(step.operation); i++)
			step.operands[i] = places[step.operands[i]];
		places[at] = expression->steps.count;
		steps[expression->steps.count++] = step;
	}
	return 0;
}

static int compile(struct expression_parser parser)
{
	int result;

	*parser.expression = (struct expression){ 0 };
	result = parse_whole(&parser);
	if (result >= 0)
		result = prune(&parser, result);
	if (result < 0)
		expression_fini(parser.expression);
	strings_fini(&parser.names);
	vec_fini(&parser.named_steps);
	return result;
}

int expression_init(struct expression *expression, const struct catalog *catalog, const char *text,
		    size_t start, struct error *err)
{
	return compile(
		(struct expression_parser){ expression, catalog, text, text + start, .err = err });
}

int expression_init_formula(struct expression *expression, const struct catalog *catalog,
			    const char *text, name_definer *define, void *context,
			    struct error *err)
{
	return compile((struct expression_parser){ expression, catalog, text, text, 0, err, define,
						   .context = context });
}

void expression_init_ratio(struct expression *expression, uint32_t numerator, uint32_t denominator,
			   double scale)
{
	int top;

	*expression = (struct expression){ 0 };
	top = add_leaf(expression, COUNTER, numerator, 0);
	top = add_step(expression, '*', top, add_leaf(expression, NUMBER, 0, scale), 0);
	add_step(expression, '/', top, add_leaf(expression, COUNTER, denominator, 0), 0);
	vec_push(&expression->counters, numerator);
	vec_push(&expression->counters, denominator);
}

void expression_fini(struct expression *expression)
{
	vec_fini(&expression->steps);
	vec_fini(&expression->counters);
	vec_fini(&expression->meters);
}

double expression_value(const struct expression *expression, const struct expression_inputs *inputs)
{
	const double others[] = { inputs->samples, inputs->entries, inputs->wall_ns,
				  inputs->operations };
	auto_free double *values = alloc_zeroed(expression->steps.count, sizeof(*values));
	double value = NAN;

	vec_for_each(step, &expression->steps) {
		const uint32_t *operands = step->operands;

		if (step->operation == NUMBER)
			value = step->number;
		else if (step->operation == COUNTER)
			value = inputs->counters[operands[0]];
		else if (step->operation == METER)
			value = inputs->meters ? inputs->meters[operands[0]] : NAN;
		else if (step->operation == INPUT)
			value = others[operands[0]];
		else
			value = combine(step->operation, values[operands[0]], values[operands[1]],
					values[operands[2]]);
		values[step - expression->steps.items] = value;
	}
	return isfinite(value) ? value : NAN;
}
